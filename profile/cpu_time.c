#include "profile/cpu_time.h"

#include "base/clock.h"

// The samples may exceed the true time by this, and by a tenth.
#define TOLERATED_EXCESS (20 * NS_PER_MS)

static bool has_forked(const struct run *run)
{
	vector_each (process, &run->processes) {
		const struct trace_process *row = &process->row;

		if (row->parent && !(row->flags & PROCESS_REPLACED_PARENT) &&
		    row->start >= run->row.start)
			return true;
	}
	return false;
}

static bool samples_exceed(const struct profile *profile, const struct run *run, uint64_t time)
{
	size_t clocks = 0;

	vector_each (event, &run->events)
		clocks += event_is_cpu_time(&profile->events.items[event->key]);
	return clocks && (double)run->sampled_time / clocks > 1.1 * time + TOLERATED_EXCESS;
}

void run_check_cpu_time(const struct profile *profile, struct run *run)
{
	uint64_t time;

	if (!(run->end.flags & END_HAS_CPU_TIME) || !trace_cpu_time(&run->end, &time))
		return;
	// The time of an attached process never includes its children's.
	if ((!run_was_launched(run) || samples_exceed(profile, run, time)) && has_forked(run))
		run->end.flags &= ~(END_HAS_CPU_TIME | END_HAS_RUN_DELAY);
}
