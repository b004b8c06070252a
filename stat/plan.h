// stat/plan.h: finds out, before anything runs, which events can be counted here, and in which
// groups they fit the counters.
#pragma once

#include "base/diagnostics.h"
#include "stat/settings.h"

struct planned_group {
	const struct chosen_group *chosen;
	size_t first_event, first_metric; // In the plan's lists.
};

struct planned_metric {
	char *name; // GROUP.METRIC
	const struct metric *definition;
};

struct count_plan {
	event_list events; // Ready to be opened.
	VECTOR(struct error *) refusals; // For each event, NULL or why it cannot be counted.
	VECTOR(struct planned_group) groups;
	VECTOR(struct planned_metric) metrics;
	bool is_user_only;
};

// An event that cannot be counted is no failure, unless this user may count nothing.
MUST_USE struct error *count_plan_make(const struct stat_settings *settings,
				       const struct diagnostics *diagnostics,
				       struct count_plan *out);
void count_plan_deinit(struct count_plan *plan);
