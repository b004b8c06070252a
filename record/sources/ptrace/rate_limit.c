#include "record/sources/ptrace/rate_limit.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/clock.h"

// Any interval far below a tick; it is also the unit of account.
#define EVERY_TICK (10 * NS_PER_US)
#define WINDOW (200 * NS_PER_MS)
#define LONGEST_INTERVAL NS_PER_SECOND

// The shares of a thread's time, and of the tracer's, that sampling may take. Beyond the second,
// threads start to queue.
#define MOST_OF_THREAD 0.05
#define MOST_OF_TRACER 0.25

enum {
	WINDOWS_OF_PATIENCE = 2, // Reading a large file once is no reason to slow down.
};

void rate_limit_init(struct rate_limit *rate_limit, const struct record_settings *settings)
{
	uint64_t wanted =
		settings->period ?: NS_PER_SECOND / (settings->frequency ?: DEFAULT_FREQUENCY);
	struct timespec resolution;

	clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
	*rate_limit = (struct rate_limit){ .tick = timespec_ns(resolution),
					   .window_start = clock_ns(CLOCK_MONOTONIC) };
	rate_limit->interval = wanted < 2 * rate_limit->tick ? EVERY_TICK : wanted;
}

uint64_t rate_limit_frequency(const struct rate_limit *rate_limit)
{
	uint64_t period = MAX(rate_limit->interval, rate_limit->tick);

	return MAX((NS_PER_SECOND + period / 2) / period, 1);
}

void rate_limit_count(struct rate_limit *rate_limit, uint64_t period, uint64_t start, uint64_t end,
		      const struct diagnostics *diagnostics)
{
	rate_limit->busy += end - start;
	rate_limit->sampled += period;
	if (end - rate_limit->window_start < WINDOW)
		return;
	double excess = MAX(rate_limit->busy / (MOST_OF_THREAD * rate_limit->sampled),
			    rate_limit->busy / (MOST_OF_TRACER * (end - rate_limit->window_start)));

	rate_limit->costly_windows = excess > 1 ? rate_limit->costly_windows + 1 : 0;
	rate_limit->window_start = end;
	rate_limit->busy = rate_limit->sampled = 0;
	if (rate_limit->costly_windows < WINDOWS_OF_PATIENCE ||
	    rate_limit->interval >= LONGEST_INTERVAL)
		return;
	rate_limit->costly_windows = 0;
	rate_limit->interval =
		MIN(MAX(rate_limit->interval, rate_limit->tick) * (uint64_t)MIN(excess + 1, 16),
		    LONGEST_INTERVAL);
	note(diagnostics, NOTE_WARNING,
	     "sampling at %" PRIu64
	     " Hz from here on, so as not to slow the program; a sample costs "
	     "more with many busy threads, mappings or frames",
	     rate_limit_frequency(rate_limit));
}
