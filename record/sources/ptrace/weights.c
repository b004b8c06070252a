#include "record/sources/ptrace/weights.h"

#include <sys/param.h>

enum {
	SHORT_THREAD_TICKS = 4,
	MAX_BALANCE_TICKS = 24
};

// The part of the process's balance that goes to this thread's first sample.
static int64_t take_from_balance(const struct tracee *tracee, uint64_t weight)
{
	int64_t *balance = &tracee->process->short_thread_balance;
	int64_t part =
		tracee->key == tracee->process->pid ? 0 : MAX(*balance, -(int64_t)weight * 3 / 4);

	*balance -= part;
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
	return is_first && !tracee->was_running_before ? weight + take_from_balance(tracee, weight)
						       : weight;
}

// A thread that always yields before the tick can run for long without a sample.
static uint64_t missed_time(const struct tracee *tracee, uint64_t cpu_time,
			    const struct rate_limit *limit)
{
	bool is_start_known = tracee->cpu_time || !tracee->was_running_before;
	uint64_t usual_limit = SHORT_THREAD_TICKS * MAX(limit->interval, limit->tick);

	return is_start_known && cpu_time >= tracee->cpu_time + usual_limit
		       ? cpu_time - tracee->cpu_time
		       : 0;
}

uint64_t weigh_end(const struct tracee *tracee, uint64_t cpu_time, const struct rate_limit *limit)
{
	int64_t *balance = &tracee->process->short_thread_balance;
	uint64_t missed = missed_time(tracee, cpu_time, limit);

	if (missed)
		return missed;
	if (!cpu_time || cpu_time >= SHORT_THREAD_TICKS * limit->tick ||
	    tracee->was_running_before || limit->interval > limit->tick)
		return 0;
	*balance += cpu_time - tracee->credited;

	int64_t excess = *balance - MAX_BALANCE_TICKS * limit->tick;

	if (excess < (int64_t)limit->tick)
		return 0;
	*balance -= excess;
	return excess;
}
