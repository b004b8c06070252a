// report/diff/print.h: a diff in each output format.
#pragma once

#include "base/output.h"
#include "report/diff/diff.h"

// Leaves out the rows that changed by less than `percent_limit` of the earlier total.
void diff_print(const struct diff *diff, double percent_limit, const struct output *output);

// A cost for people, in the diff's unit.
char *diff_cost_text(const struct diff *diff, double cost, bool with_sign);
