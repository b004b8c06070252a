#include "record/sources/ptrace/slowdown.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"

#define WINDOW (500 * NS_PER_MS)
#define MAX_COST (WINDOW / 10)
#define COST_OF_SWITCHES (10 * NS_PER_US) // To the tracer and back, which it cannot time.

enum {
	MIN_STOPS = 40 // A few slow ones are due to a busy machine.
};

// How long the tracer has waited for a CPU in all. A stopped thread waits with it.
static uint64_t own_run_delay(void)
{
	AUTO(free) char *line = file_read_line("/proc/thread-self/schedstat");
	uint64_t delay = 0;

	sscanf(line ?: "", "%*s %" SCNu64, &delay);
	return delay;
}

void slowdown_count(struct slowdown *slowdown, enum stop_cause cause, uint64_t start,
		    struct tracees *tracees)
{
	if (cause == CAUSE_SAMPLE)
		return;
	uint64_t now = clock_ns(CLOCK_MONOTONIC), *stops = slowdown->stops;

	if (now - slowdown->window_start > WINDOW)
		*slowdown =
			(struct slowdown){ .window_start = start, .run_delay = own_run_delay() };
	stops[cause]++;
	slowdown->cost += now - start + COST_OF_SWITCHES;
	if ((stops[CAUSE_NEW_TASK] + stops[CAUSE_SIGNAL]) % MIN_STOPS)
		return;
	if (slowdown->cost + own_run_delay() - slowdown->run_delay > MAX_COST)
		tracees_warn(
			tracees, WARN_SLOWDOWN,
			"tracing slows this program, because it stops whenever it %s, which it "
			"does often; the perf sampler stops nothing, and works under sudo",
			stops[CAUSE_SIGNAL] > stops[CAUSE_NEW_TASK]
				? "gets a signal"
				: "starts a thread or a process");
}
