// base/elide.h: the width of printable text on a terminal, and how to fit it into less.
#pragma once

#include <stdio.h>

size_t width_of(const char *text);

// Text that is too wide loses what it has in <angle brackets>, innermost first, and then its
// middle. Returns the width printed.
size_t print_elided(const char *text, size_t width, FILE *out);
char *text_elided(const char *text, size_t width); // The same, as a copy.
char *text_columns(const char *text, size_t first,
		   size_t count); // The part in these screen columns.
