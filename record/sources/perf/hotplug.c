#include "record/sources/perf/hotplug.h"

#include "base/clock.h"

void hotplug_check(struct hotplug *hotplug, const struct channel *channel, uint64_t now,
		   cpu_list *out)
{
	SCOPED(vector_free) cpu_list online = { 0 };

	if (now < hotplug->next_check)
		return;
	hotplug->next_check = now + NS_PER_SECOND;
	error_free(cpus_online(&online));
	vector_each (cpu, &online) {
		uint64_t *last = vector_slot(&hotplug->running_by_cpu, *cpu);
		uint64_t running = channel_running_time(channel, *cpu);

		if (running == *last)
			vector_push(out, *cpu);
		*last = running == *last ? 0 : running;
	}
}

void hotplug_deinit(struct hotplug *hotplug)
{
	vector_free(&hotplug->running_by_cpu);
}
