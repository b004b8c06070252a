// record/pipeline/wakers.h: says what ended a wait, from a sample of whatever ran as it was ended.
#pragma once

#include "record/pipeline/mappings.h"
#include "record/pipeline/walker.h"

// Takes off the innermost frames, which are those of the BPF program and its tracepoint.
void drop_tracing_frames(struct kernel_space *kernel, struct walked_stack *stack);

// An interrupt runs on top of some thread, which then has nothing to do with the wait.
enum trace_waker waker_of_kernel_chain(struct kernel_space *kernel, struct bytes chain);

// For a waker in a process that is not being recorded, and so has no records of its own: reads its
// mappings from /proc. Returns true if they have changed.
bool wakers_meet_outsider(struct mappings *mappings, struct task task, const char *name,
			  uint64_t time);
