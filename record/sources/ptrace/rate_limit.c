#include "record/sources/ptrace/rate_limit.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/clock.h"
#include "preload/region.h"

#define WINDOW (200 * NS_PER_MS)
#define LONGEST_INTERVAL NS_PER_SECOND

// The largest shares of a thread's time, and of the tracer's, that sampling may take. Above the
// second, threads start to queue for the tracer.
#define MAX_THREAD_SHARE 0.05
#define MAX_TRACER_SHARE 0.25

enum {
	MAX_COSTLY_WINDOWS = 2, // One costly moment is no reason to slow down.
};

void rate_limit_init(struct rate_limit *limit, const struct record_settings *settings)
{
	uint64_t wanted =
		settings->period ?: NS_PER_SECOND / (settings->frequency ?: DEFAULT_FREQUENCY);
	struct timespec resolution;

	clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
	*limit = (struct rate_limit){ .tick = timespec_ns(resolution),
				      .window_start = clock_ns(CLOCK_MONOTONIC) };
	limit->interval = limit->wanted_interval = wanted < 2 * limit->tick ? EVERY_TICK : wanted;
}

uint64_t rate_limit_period(const struct rate_limit *limit)
{
	return MAX(limit->interval, limit->tick);
}

uint64_t rate_limit_frequency(const struct rate_limit *limit)
{
	uint64_t period = rate_limit_period(limit);

	return MAX((NS_PER_SECOND + period / 2) / period, 1);
}

// The shortest period at which the window's samples would have kept within both shares.
static uint64_t affordable_period(const struct rate_limit *limit, uint64_t now)
{
	double busy_threads = (double)limit->sampled_time / (now - limit->window_start);
	double cost = (double)limit->cost / limit->samples;

	return cost * MAX(1 / MAX_THREAD_SHARE, busy_threads / MAX_TRACER_SHARE);
}

// It leaves a margin, because each change costs every thread a remote call.
static void set_period(struct rate_limit *limit, uint64_t affordable)
{
	uint64_t ticks = howmany(MIN(affordable * 3 / 2, LONGEST_INTERVAL), limit->tick);

	limit->interval = MAX(ticks > 1 ? ticks * limit->tick : 0, limit->wanted_interval);
}

void rate_limit_count(struct rate_limit *limit, uint64_t weight, uint64_t cost, uint64_t now,
		      const struct diagnostics *diagnostics)
{
	limit->cost += cost;
	limit->samples++;
	limit->sampled_time += weight;
	if (now - limit->window_start < WINDOW)
		return;
	uint64_t affordable = affordable_period(limit, now), period = rate_limit_period(limit);

	limit->costly_windows = affordable > period ? limit->costly_windows + 1 : 0;
	limit->window_start = now;
	limit->cost = limit->samples = limit->sampled_time = 0;
	if (limit->costly_windows >= MAX_COSTLY_WINDOWS || affordable < period / 3)
		set_period(limit, affordable);
	if (limit->has_warned || limit->interval == limit->wanted_interval)
		return;
	limit->has_warned = true;
	note(diagnostics, NOTE_WARNING,
	     "the rate was lowered to %" PRIu64 " Hz for as long as samples were costly, so as not "
	     "to slow the program; they cost more with many busy threads, many mappings or a deep "
	     "stack",
	     rate_limit_frequency(limit));
}
