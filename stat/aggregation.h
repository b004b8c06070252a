// stat/aggregation.h: divides counts by CPU, core, socket or thread. Each of those is an aggregate.
#pragma once

#include "base/intern.h"
#include "stat/settings.h"

struct aggregate {
	struct aggregate_key {
		int socket, die, unit; // The unit is a core, a CPU or a thread. -1 for any.
	} key;
	char *label; // As in perf: CPU3, S0-D0-C1, S0, app-4711. Empty for the undivided whole.
};

// Set the mode, and leave the rest zero.
struct aggregation {
	enum aggregation_mode aggregation_mode;
	INTERN(struct aggregate) all;
};

// The index of the aggregate for a counter on this task and CPU, either of which may be -1.
uint32_t aggregation_locate(struct aggregation *aggregation, pid_t task, int cpu);
// Adds the aggregates of these CPUs, in the order in which they should be shown.
void aggregation_add_cpus(struct aggregation *aggregation, const cpu_list *cpus);
void aggregation_deinit(struct aggregation *aggregation);
