// stat/counters.h: the open counters of one run: one for each event on each task and CPU.
#pragma once

#include "stat/aggregation.h"
#include "stat/plan.h"
#include "stat/totals.h"

struct counters;

// `child` is a command that is held before its exec, or 0. Borrows the settings and the plan.
MUST_USE struct error *counters_open(const struct stat_settings *settings,
				     const struct count_plan *plan, pid_t child,
				     struct aggregation *aggregation, struct counters **out);
void counters_close(struct counters *counters);
DEFINE_AUTO(struct counters *, counters_close);

// Starts all but those that a command's exec starts.
void counters_start(const struct counters *counters);
MUST_USE struct error *counters_read(struct counters *counters);

// Each adds to the totals, which may have a single aggregate for everything. The run is up to the
// last read, and the interval is between the last two.
void counters_add_run(const struct counters *counters, struct totals *totals);
void counters_add_interval(const struct counters *counters, struct totals *totals);
