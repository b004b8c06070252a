#include "record/sources/ptrace/weights.h"

#include <sys/param.h>

enum {
	SHORT_THREAD_PERIODS = 4,
	// What is owed at the end of the recording is lost, so it is kept small.
	MAX_OWED_PERIODS = 24,
	TOTAL_PER_OWED = 16
};

static uint64_t time_since_sample(const struct thread_account *thread, uint64_t cpu_time)
{
	return cpu_time > thread->cpu_time ? cpu_time - thread->cpu_time : 0;
}

uint64_t weigh_sample(struct thread_account *thread, struct program_balance *balance,
		      uint64_t cpu_time, uint64_t period)
{
	uint64_t used = time_since_sample(thread, cpu_time), weight = used ?: period;
	int64_t correction = 0;

	// A first sample counts a whole period, which makes up for the time after the last one.
	if (!thread->credited) {
		weight = MAX(weight, period);
		correction = MAX(balance->owed, -(int64_t)weight * 3 / 4);
		balance->owed -= correction;
	}
	thread->cpu_time = cpu_time;
	thread->used += used;
	thread->credited += weight;
	return weight + correction;
}

uint64_t weigh_end(const struct thread_account *thread, struct program_balance *balance,
		   uint64_t cpu_time, uint64_t period)
{
	uint64_t rest = time_since_sample(thread, cpu_time), used = thread->used + rest;

	// A thread that always yields before the tick can run for long without a sample.
	if (rest >= SHORT_THREAD_PERIODS * period)
		return rest;
	if (!cpu_time || used >= SHORT_THREAD_PERIODS * period)
		return 0;
	balance->total += used;
	balance->owed += used - thread->credited;

	int64_t excess =
		balance->owed - MIN(balance->total / TOTAL_PER_OWED, MAX_OWED_PERIODS * period);

	if (excess < (int64_t)period)
		return 0;
	balance->owed -= excess;
	return excess;
}
