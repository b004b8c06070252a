// compare/measures.h: compares what the runs took besides their samples.
#pragma once

#include "compare/pairs.h"
#include "report/diff/counts.h"

// Appends peak memory, page faults and, if every run has them, instructions.
void measures_compare(const struct pairs *pairs, bool with_elapsed, count_change_list *out);
