// report/diff/differences.h: how the two sides were recorded differently, which may explain a
// change.
#pragma once

#include "report/diff/run_sets.h"

// Command lines are quoted only `with_arguments`.
void run_sets_warn_of_differences(const struct run_sets *run_sets, bool with_arguments,
				  const struct diagnostics *diagnostics);
