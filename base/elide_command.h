// base/elide_command.h: fits command lines into a column so that they still differ. A compiler's
// lines are alike at both ends, and the one word that matters is in the middle.
#pragma once

#include "base/strings.h"

// How many lines of a column have each word. All zeros is none.
struct word_counts {
	struct strings words;
	VECTOR(uint32_t) counts;
};

void word_counts_add_line(struct word_counts *counts, const char *line);
void word_counts_free(struct word_counts *counts);

// A copy without the commonest words, as many as must go. It may still be too wide.
char *elide_command(struct word_counts *counts, const char *line, size_t width);
