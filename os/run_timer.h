// os/run_timer.h: keeps the time of one run: when measuring begins, when it ends, and how it ended.
#pragma once

#include "format/rows.h"
#include "os/launch.h"
#include "os/target.h"

struct schedule {
	const struct target *target;
	bool has_command;
	uint64_t delay, duration; // In nanoseconds, or 0.
};

enum run_timer_change {
	RUN_TIMER_NO_CHANGE,
	RUN_TIMER_BEGINS, // Measuring is to be switched on.
	RUN_TIMER_ENDS,
};

// The CPU time used so far, in nanoseconds.
struct cpu_usage {
	uint64_t machine; // Or 0.
	bool has_processes; // The target is processes, all still there. The rest is theirs.
	uint64_t user, system, children;
};

struct run_timer {
	struct schedule schedule;
	struct launch *launch; // It has no pid if there is no command.
	uint64_t begin_at, began_at, ended_at;
	struct cpu_usage at_begin, at_end;
	bool was_cut_short;
};

void run_timer_init(struct run_timer *run_timer, struct schedule schedule, struct launch *launch);
// The same, and releases the prepared command, if any. *status is set if it cannot start.
MUST_USE struct error *run_timer_launch(struct run_timer *run_timer, struct schedule schedule,
					struct launch *launch, int *status);

// What is due now, and the latest time by which to ask again.
enum run_timer_change run_timer_check(struct run_timer *run_timer, uint64_t *next_check);

// After the end: tells a command that still runs to end, if that is ours to do.
void run_timer_dismiss_command(struct run_timer *run_timer);
// Once any command has ended. *status is what hwprof passes on.
struct trace_end run_timer_outcome(const struct run_timer *run_timer, int *status);
