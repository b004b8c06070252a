// record/pipeline/waits.h: makes rows of waits from what the sources tell of them.
//
// A wait comes in one of three ways. A sample as it begins gives the stack, and two switch records
// give the times; any of these may be lost. Or a sample has a struct wait_record as its fields, and
// tells of a whole wait as it ends, or of one that is in progress. A waker's sample comes before
// the end of the wait in each case.
#pragma once

#include "record/pipeline/mappings.h"
#include "record/pipeline/stacks.h"

struct waker {
	uint64_t time;
	enum trace_waker cause;
	uint32_t thread, stack; // Ids in the current segment, or 0.
};

struct wait {
	uint32_t key; // A tid.
	uint32_t pid, cpu_plus_one;
	uint64_t began; // 0 while the thread runs.
	uint64_t written_until;
	bool has_stack; // And it belongs to this wait, not to an earlier one.
	enum trace_wait kind;
	uint64_t futex;
	struct walked_stack stack;
	struct waker waker;
};

struct waits {
	// The owner sets these. `describe` gives a row its time, thread and stack, and may start a
	// segment. A long wait is written in pieces, of which only the first is new.
	struct trace_sample (*describe)(void *context, struct task task, uint64_t time,
					const struct walked_stack *stack);
	void (*write)(void *context, struct trace_sample *row, enum trace_root root, bool is_new);
	void *context;
	struct walker *walker;
	struct mappings *mappings;
	struct stack_builder *stacks;
	const struct diagnostics *diagnostics;
	bool sees_others; // Threads that are not being sampled switch too.

	// These start as zero.
	INTERN(struct wait) by_thread;
	struct walked_stack waker_stack;
	uint64_t second_start, switches_this_second;
	bool has_warned;
};

void waits_deinit(struct waits *waits);

void waits_on_sample(struct waits *waits, const struct observation *observed);
void waits_on_switch(struct waits *waits, const struct observation *observed);
// Switches may have been lost, so no thread is sure to be still in the wait that it was seen in.
void waits_on_loss(struct waits *waits);
void waits_on_segment(struct waits *waits);

// Writes the waits in progress as far as they have come, and forgets the threads that run.
void waits_flush(struct waits *waits, uint64_t time);
// Whether that is cheap enough to do each time that the trace is flushed.
bool waits_are_few(const struct waits *waits);
