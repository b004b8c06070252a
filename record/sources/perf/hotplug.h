// record/sources/perf/hotplug.h: finds the CPUs that need their events opened. When a CPU goes
// offline, as all but one do in a suspend, the kernel ends the events that watch it as a whole, and
// does not start them again.
#pragma once

#include "record/sources/perf/channel.h"

// All zeros to begin with.
struct hotplug {
	VECTOR(uint64_t) running_by_cpu;
	uint64_t next_check;
};

// Now and then, fills the list with the online CPUs on which the channel has no event that runs.
void hotplug_check(struct hotplug *hotplug, const struct channel *channel, uint64_t now,
		   cpu_list *out);
void hotplug_deinit(struct hotplug *hotplug);
