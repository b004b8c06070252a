// record/sources/preload/perf_clocks.h: makes the library sample between the kernel's ticks.
//
// A thread's timer fires only on a tick, so it finds a loop that is in step with the tick at the
// same point each time. A perf event can fire at any moment, and send the thread the same signal.
// This one fires only in user code, so it interrupts no system call either. It is replaced every
// few samples by one of another period, so that no loop stays in step with it.
#pragma once

#include "record/settings.h"
#include "record/sources/preload/tasks.h"

// Whether the kernel allows them, and the user has not asked for a sampler without perf events.
bool perf_clocks_are_usable(const struct record_settings *settings);

struct perf_clock {
	uint32_t pid, tid;
	int running, next; // Descriptors, or -1. The second is not yet enabled.
	uint64_t next_opened_at; // In the order of the messages.
	uint64_t time_left; // Of the thread's CPU time, until the next is opened.
};

// Set `region`, `tasks` and `period`, and leave the rest zero. With no period, it starts none.
struct perf_clocks {
	const struct region *region;
	const struct preloaded_tasks *tasks;
	uint64_t period; // Their mean.
	uint64_t opened_count;
	VECTOR(struct perf_clock) threads;
};

void perf_clocks_deinit(struct perf_clocks *clocks);

// Starts, renews or stops clocks, as the message calls for.
void perf_clocks_follow(struct perf_clocks *clocks, const struct message *message);
void perf_clocks_sweep(struct perf_clocks *clocks); // Closes those of threads that were killed.
