// record/pipeline/walker.h: turns one sample's raw state into the addresses of its frames.
#pragma once

#include "record/pipeline/jits.h"
#include "record/pipeline/kernel_space.h"
#include "unwind/unwinder.h"

// Both lists have the innermost frame first, and a later address of 0 is a gap.
// All zeros is an empty one.
struct walked_stack {
	VECTOR(uint64_t) kernel;
	user_frame_list user;
	enum trace_root root;
};

void walked_stack_deinit(struct walked_stack *stack);

// Set the first group, and leave the rest zero.
struct walker {
	const struct arch *arch;
	bool is_live;
	struct objects *objects;
	struct jits *jits;
	struct kernel_space *kernel;

	struct process *process; // Of the sample in hand, as is this group.
	const struct observation *observed;
	VECTOR(uint64_t) kernel_chain, user_chain;
	uint64_t window_start; // Of the part of a standing thread's stack that was read last.
	byte_buffer window;
};

void walker_deinit(struct walker *walker);

// Replaces the contents of *out.
void walker_walk(struct walker *walker, struct process *process, const struct observation *observed,
		 struct walked_stack *out);
