#include "record/sources/ptrace/weights.h"

#include <sys/param.h>

enum {
	SHORT_THREAD_TICKS = 4,
	MOST_ARREARS_TICKS = 24
};

// What a process's ended short threads were given too little, or too much, goes to its next ones.
static int64_t take_arrears(const struct tracee *tracee, uint64_t weight)
{
	int64_t *owed = &tracee->process->owed_to_short_threads;
	int64_t part =
		tracee->key == tracee->process->pid ? 0 : MAX(*owed, -(int64_t)weight * 3 / 4);

	*owed -= part;
	return part;
}

uint64_t weigh_sample(struct tracee *tracee, uint64_t ticked, uint64_t cpu_time)
{
	bool is_first = !tracee->cpu_time;
	uint64_t weight =
		!is_first && cpu_time > tracee->cpu_time ? cpu_time - tracee->cpu_time : ticked;

	// A first sample counts a whole tick, which makes up for the time after the last one.
	if (is_first && !tracee->was_running_before)
		weight = MAX(weight, cpu_time);
	tracee->samples++;
	tracee->accounted += ticked;
	tracee->credited += weight;
	tracee->cpu_time = cpu_time;
	return is_first && !tracee->was_running_before ? weight + take_arrears(tracee, weight)
						       : weight;
}

// A thread that always gives way before the tick can run for long without a sample.
static uint64_t missed_time(const struct tracee *tracee, uint64_t cpu_time,
			    const struct rate_limit *rate_limit)
{
	bool is_start_known = tracee->cpu_time || !tracee->was_running_before;
	uint64_t usual_limit = SHORT_THREAD_TICKS * MAX(rate_limit->interval, rate_limit->tick);

	return is_start_known && cpu_time >= tracee->cpu_time + usual_limit
		       ? cpu_time - tracee->cpu_time
		       : 0;
}

uint64_t weigh_end(const struct tracee *tracee, uint64_t cpu_time,
		   const struct rate_limit *rate_limit)
{
	int64_t *owed = &tracee->process->owed_to_short_threads;
	uint64_t missed = missed_time(tracee, cpu_time, rate_limit);

	if (missed)
		return missed;
	if (!cpu_time || cpu_time >= SHORT_THREAD_TICKS * rate_limit->tick ||
	    tracee->was_running_before || rate_limit->interval > rate_limit->tick)
		return 0;
	*owed += cpu_time - tracee->credited;

	int64_t excess = *owed - MOST_ARREARS_TICKS * rate_limit->tick;

	if (excess < (int64_t)rate_limit->tick)
		return 0;
	*owed -= excess;
	return excess;
}
