// report/diff/callers.h: finds the callers through which a function's change came.
#pragma once

#include "report/diff/diff.h"

// Sets `callers` in the largest rows that have changed. A caller is named only if the function's
// cost under that caller has a verdict of its own.
void diff_find_callers(struct diff *diff);
