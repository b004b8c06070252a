// os/run_timer.h: the schedule of one run: when measuring begins and ends, and the times and status
// that the run ended with. os/run_loop.c drives it.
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
	// The target is whole processes, which could all be read. The rest is about them.
	bool has_processes;
	uint64_t latest_start; // Of those that were there when measuring began.
	size_t first_count; // How many of these there are now.
	uint64_t user, system, children;
};

struct run_timer {
	struct schedule schedule;
	struct launch *launch; // It has no pid if there is no command.
	uint64_t begin_at, began_at, ended_at;
	struct cpu_usage at_begin, at_end;
	bool was_cut_short;
};

void run_timer_init(struct run_timer *timer, struct schedule schedule, struct launch *launch);

// Returns what has become due, and sets the latest time at which to call it again.
enum run_timer_change run_timer_check(struct run_timer *timer, uint64_t *next_check);
// Whether the command has ended or, without one, hwprof was interrupted. It makes no system call.
bool run_timer_is_told_to_end(const struct run_timer *timer);
// The first end of an interval that is later than `after`, or NO_DEADLINE if `interval` is 0 or
// measuring has not begun. Intervals count from that beginning, so a late one shifts no others,
// and a duration of whole intervals leaves no short one at the end.
uint64_t run_timer_next_interval(const struct run_timer *timer, uint64_t interval, uint64_t after);

// Sends SIGTERM to a command that outlasted the run, as it does with --duration.
void run_timer_dismiss_command(struct run_timer *timer);
// Call it once any command has ended. *status is the exit status to pass on.
struct trace_end run_timer_outcome(const struct run_timer *timer, int *status);
