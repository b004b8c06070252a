// record/pipeline/waits.h: pairs the stack with which a thread left the CPU with its time away.
// The stack comes in a sample, and the two times in records of their own. Any of them may be lost.
#pragma once

#include "record/pipeline/walker.h"

struct wait {
	uint32_t key; // A tid.
	uint32_t pid, cpu_plus_one;
	uint64_t since; // 0 while the thread runs.
	bool has_stack; // And it belongs to this wait, not to an earlier one.
	enum trace_wait kind;
	struct walked_stack stack;
};

struct waits {
	// The owner sets these.
	void (*on_wait)(void *context, const struct wait *wait, uint64_t until);
	void *context;
	struct walker *walker;
	struct processes *processes;
	const struct diagnostics *diagnostics;
	bool sees_others; // Threads that are not being sampled switch too.

	// These start as zero.
	INTERN(struct wait) by_thread;
	uint64_t second_start, switches_this_second;
	bool has_warned;
};

void waits_deinit(struct waits *waits);

void waits_on_sample(struct waits *waits, const struct observation *observed);
void waits_on_switch(struct waits *waits, const struct observation *observed);
// Switches may have been lost, so no thread is sure to be still in the wait that it was seen in.
void waits_on_loss(struct waits *waits);

// Reports the waits in progress as far as they have come, and forgets the threads that run.
void waits_flush(struct waits *waits, uint64_t time);
