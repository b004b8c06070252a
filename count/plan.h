// count/plan.h: finds out, before anything runs, which events can be counted here, and in which
// groups they fit the counters.
#pragma once

#include "base/notes.h"
#include "count/settings.h"

struct count_plan {
	event_list events; // Ready to be opened.
	VECTOR(struct error *) refusals; // For each event, NULL or why it cannot be counted.
	bool is_user_only;
};

// An event that cannot be counted is no failure, unless this user may count nothing.
MUST_USE struct error *count_plan_make(const struct stat_settings *settings,
				       const struct notes *notes, struct count_plan *out);
void count_plan_deinit(struct count_plan *plan);
