#include "preload/weights.h"

#include <sys/param.h>

enum {
	MAX_SILENT_PERIODS = 8, // In user code. After that, the perf clock must have ended.
	CORRECTING_SAMPLES = 8,
};

uint64_t weigh_rest(struct sample_weights *weights, uint64_t cpu_time)
{
	int64_t rest = weights->unreported + (int64_t)cpu_time;

	weights->unreported = MIN(rest, 0);
	return MAX(rest, 0);
}

// The time since the last sample would be unfair here: a tick comes at any point between two
// signals of the clock, so the kernel's time would count half. A sample weighs its periods instead,
// and a small part of the error so far, which keeps the total at the thread's CPU time.
static uint64_t weigh_periods(struct sample_weights *weights, uint64_t periods, uint64_t cpu_time)
{
	int64_t weight = (int64_t)(periods * library_period());

	weights->unreported += (int64_t)cpu_time;
	if (!periods)
		return 0;
	weight = MAX(weight + (weights->unreported - weight) / CORRECTING_SAMPLES, weight / 2);
	weights->unreported -= weight;
	return weight;
}

static struct tick_times read_tick_times(void)
{
	uint64_t user = kernel_clock(OWN_USER_TICK_CLOCK);

	return (struct tick_times){ user, kernel_clock(OWN_TICK_CLOCK) - user };
}

uint64_t weigh_tick(struct sample_weights *weights, uint64_t cpu_time)
{
	if (!weights->has_perf_clock)
		return weigh_rest(weights, cpu_time);
	struct tick_times before = weights->ticks, now = read_tick_times();
	uint64_t period = library_period();

	weights->ticks = (struct tick_times){ now.user, MAX(now.kernel, before.kernel) };
	weights->silent_time += now.user - before.user;
	weights->has_perf_clock = weights->silent_time < MAX_SILENT_PERIODS * period;
	return weigh_periods(weights, weights->ticks.kernel / period - before.kernel / period,
			     cpu_time);
}

uint64_t weigh_perf_clock(struct sample_weights *weights, uint64_t cpu_time)
{
	weights->silent_time = 0;
	if (weights->has_perf_clock)
		return weigh_periods(weights, 1, cpu_time);
	weights->has_perf_clock = true;
	weights->ticks = read_tick_times();
	return weigh_rest(weights, cpu_time);
}
