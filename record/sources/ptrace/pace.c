#include "record/sources/ptrace/pace.h"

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

void pace_init(struct pace *pace, const struct record_settings *settings)
{
	uint64_t wanted =
		settings->period ?: NS_PER_SECOND / (settings->frequency ?: DEFAULT_FREQUENCY);
	struct timespec resolution;

	clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
	*pace = (struct pace){ .tick = timespec_ns(resolution),
			       .window_start = clock_ns(CLOCK_MONOTONIC) };
	pace->interval = wanted < 2 * pace->tick ? EVERY_TICK : wanted;
}

uint64_t pace_frequency(const struct pace *pace)
{
	uint64_t period = MAX(pace->interval, pace->tick);

	return MAX((NS_PER_SECOND + period / 2) / period, 1);
}

void pace_count(struct pace *pace, uint64_t period, uint64_t start, uint64_t end,
		const struct notes *notes)
{
	pace->busy += end - start;
	pace->sampled += period;
	if (end - pace->window_start < WINDOW)
		return;
	double excess = MAX(pace->busy / (MOST_OF_THREAD * pace->sampled),
			    pace->busy / (MOST_OF_TRACER * (end - pace->window_start)));

	pace->costly_windows = excess > 1 ? pace->costly_windows + 1 : 0;
	pace->window_start = end;
	pace->busy = pace->sampled = 0;
	if (pace->costly_windows < WINDOWS_OF_PATIENCE || pace->interval >= LONGEST_INTERVAL)
		return;
	pace->costly_windows = 0;
	pace->interval = MIN(MAX(pace->interval, pace->tick) * (uint64_t)MIN(excess + 1, 16),
			     LONGEST_INTERVAL);
	note(notes, NOTE_WARNING,
	     "sampling at %" PRIu64
	     " Hz from here on, so as not to slow the program; a sample costs "
	     "more with many busy threads, mappings or frames",
	     pace_frequency(pace));
}
