// record/sources/perf/planner.h: settles what will be sampled, given what this machine and this
// user allow, and says wherever that is less than was asked for.
#pragma once

#include "base/diagnostics.h"
#include "record/plan.h"

MUST_USE struct error *planner_settle(const struct record_settings *settings,
				      const struct diagnostics *diagnostics, struct plan *out);
