// report/diff/print.h: a diff in each output format.
#pragma once

#include "report/diff/counts.h"
#include "report/diff/diff.h"

// The layout's percent limit is of the earlier total.
void diff_print(const struct diff *diff, const struct diff_layout *layout);

// For `compare`: one sentence, the rows that changed with their callers, and the other measures.
void diff_print_comparison(const struct diff *diff, const struct diff_layout *layout,
			   const count_change_list *measures, bool with_noise);
