// record/sources/perf/planner.h: decides how each event will be sampled. It opens each one as a
// test, drops what this machine or this user cannot have, and tells the user what it dropped.
#pragma once

#include "base/diagnostics.h"
#include "record/plan.h"

MUST_USE struct error *planner_plan(const struct record_settings *settings,
				    const struct diagnostics *diagnostics, struct record_plan *out);
// For a later run: the kernel lowers its highest rate whenever sampling takes too long.
void planner_lower_rates(struct record_plan *plan, const struct diagnostics *diagnostics);
