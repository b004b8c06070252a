// report/table/longest_waits.h: the list of the longest single waits, with both sides of each.
#pragma once

#include "base/output.h"
#include "profile/view.h"

// Needs a query with `keep_waits`.
MUST_USE struct error *longest_waits_print(const struct view *view, size_t most,
					   const struct output *output);
