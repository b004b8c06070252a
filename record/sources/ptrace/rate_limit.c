#include "record/sources/ptrace/rate_limit.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/clock.h"

// An interval far below a tick, so that the timer fires on each. Overruns count in this unit.
#define EVERY_TICK (10 * NS_PER_US)
#define WINDOW (200 * NS_PER_MS)
#define LONGEST_INTERVAL NS_PER_SECOND

// The largest shares of a thread's time, and of the tracer's, that sampling may take. Above the
// second, threads start to queue for the tracer.
#define MAX_THREAD_SHARE 0.05
#define MAX_TRACER_SHARE 0.25

enum {
	MAX_COSTLY_WINDOWS = 2, // Reading a large file once is no reason to slow down.
};

void rate_limit_init(struct rate_limit *limit, const struct record_settings *settings)
{
	uint64_t wanted =
		settings->period ?: NS_PER_SECOND / (settings->frequency ?: DEFAULT_FREQUENCY);
	struct timespec resolution;

	clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
	*limit = (struct rate_limit){ .tick = timespec_ns(resolution),
				      .window_start = clock_ns(CLOCK_MONOTONIC) };
	limit->interval = wanted < 2 * limit->tick ? EVERY_TICK : wanted;
}

uint64_t rate_limit_frequency(const struct rate_limit *limit)
{
	uint64_t period = MAX(limit->interval, limit->tick);

	return MAX((NS_PER_SECOND + period / 2) / period, 1);
}

void rate_limit_count(struct rate_limit *limit, uint64_t period, uint64_t start, uint64_t end,
		      const struct diagnostics *diagnostics)
{
	limit->busy += end - start;
	limit->sampled += period;
	if (end - limit->window_start < WINDOW)
		return;
	double excess = MAX(limit->busy / (MAX_THREAD_SHARE * limit->sampled),
			    limit->busy / (MAX_TRACER_SHARE * (end - limit->window_start)));

	limit->costly_windows = excess > 1 ? limit->costly_windows + 1 : 0;
	limit->window_start = end;
	limit->busy = limit->sampled = 0;
	if (limit->costly_windows < MAX_COSTLY_WINDOWS || limit->interval >= LONGEST_INTERVAL)
		return;
	limit->costly_windows = 0;
	limit->interval = MIN(MAX(limit->interval, limit->tick) * (uint64_t)MIN(excess + 1, 16),
			      LONGEST_INTERVAL);
	note(diagnostics, NOTE_WARNING,
	     "sampling at %" PRIu64
	     " Hz from here on, so as not to slow the program; a sample costs "
	     "more with many busy threads, mappings or frames",
	     rate_limit_frequency(limit));
}
