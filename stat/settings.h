// stat/settings.h: what the user asks of `stat`.
#pragma once

#include <stdio.h>

#include "metrics/group.h"
#include "os/run_loop.h"

// What gets a line of its own for each event.
enum aggregation_mode {
	AGGREGATE_ALL,
	AGGREGATE_BY_CPU,
	AGGREGATE_BY_CORE,
	AGGREGATE_BY_SOCKET,
	AGGREGATE_BY_THREAD,
	AGGREGATE_BY_REGION, // Only in what `stat -m` prints.
};

struct layout {
	FILE *out;
	const char *separator; // Of fields for programs, or NULL.
	bool is_json;
	enum aggregation_mode aggregation_mode;
};

static inline bool layout_is_for_people(const struct layout *layout)
{
	return !layout->separator && !layout->is_json;
}

struct chosen_group {
	char *name; // Without any folder.
	struct metric_group group;
};

struct stat_settings {
	char *const *command; // It may be empty, if there is a target.
	struct target target;
	uint64_t delay, duration, interval; // In nanoseconds, or 0.
	uint64_t repeat;

	event_list events; // Empty for the default, unless there are groups.
	VECTOR(struct chosen_group) groups;
	unsigned detail; // How many sets of cache events to add.

	struct layout layout;
	const char *save; // A trace for the counts, or NULL.
};

// `measurer` may be NULL.
static inline struct run_setup stat_run_setup(const struct stat_settings *settings,
					      const struct inherited_state *inherited,
					      const struct measurer *measurer)
{
	return (struct run_setup){
		.command = settings->command,
		.target = &settings->target,
		.delay = settings->delay,
		.duration = settings->duration,
		.inherited = inherited,
		.measurers = measurer,
		.measurer_count = measurer ? 1 : 0,
	};
}
