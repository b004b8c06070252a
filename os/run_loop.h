// os/run_loop.h: one run, from start to end. It launches the command, if there is one, keeps to
// the schedule, passes signals on, and waits for the command to end. The measuring is done by
// "measurers" (a sampler, a set of counters), which it calls at each step.
#pragma once

#include "os/run_timer.h"

struct run_state;

// The steps of a run, in order. Each may be NULL. An error ends the measuring, but never a command
// that has started.
struct measurer_ops {
	// The command exists, but is held before its exec.
	struct error *(*open)(void *context, struct run_state *run);
	// Start measuring: before the command is released, or else when the delay is over.
	void (*enable)(void *context);
	// The command, if any, has made its exec.
	struct error *(*launched)(void *context);
	// Called after every wake-up. *wake_at is NO_DEADLINE; set it to be called again by then.
	struct error *(*poll)(void *context, uint64_t now, uint64_t *wake_at);
	// Called whenever `open` was, even after an error. The command may still be running.
	struct error *(*stop)(void *context);

	// The loop must not call perf_event_open either, as a seccomp filter may kill the caller.
	bool avoids_perf_events;
};

struct measurer {
	const struct measurer_ops *ops;
	void *context;
};

struct run_setup {
	char *const *command; // Empty if there is only a target.
	const struct target *target;
	uint64_t delay, duration; // In nanoseconds, or 0.
	const struct inherited_state *inherited;
	bool output_to_stderr; // The command's standard output, if hwprof needs its own.
	const struct measurer *measurers; // Called in this order.
	size_t measurer_count;
};

struct run_state {
	struct launch launch;
	struct run_timer timer;
	struct trace_end end;
	// The exit status to pass on. After an error it is 0, unless the command could not start.
	int status;
};

// Returns when the command, if any, has ended. *out needs no cleanup.
MUST_USE struct error *run_loop(const struct run_setup *setup, struct run_state *out);

// For `stop`: false if an error ended the run.
static inline bool run_reached_end(const struct run_state *run)
{
	return run->timer.ended_at;
}
