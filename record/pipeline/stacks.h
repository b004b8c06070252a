// record/pipeline/stacks.h: turns one sample's raw state into a stack id: the kernel's frames on
// top of the user's, each placed in its object.
#pragma once

#include "record/pipeline/jits.h"
#include "record/pipeline/kernel_space.h"
#include "record/unwind/unwinder.h"

// Set the first group, and leave the rest zero.
struct stack_builder {
	const struct arch *arch;
	bool is_live;
	struct objects *objects;
	struct catalog *catalog;
	struct jits *jits;
	struct kernel_space *kernel;

	struct process *process; // Of the sample in hand, as is this group.
	uint64_t time;
	struct function generated;
	VECTOR(uint64_t) kernel_chain, user_chain;
	user_frame_list user_frames;
	VECTOR(uint32_t) locations; // Innermost first.
};

void stack_builder_deinit(struct stack_builder *builder);

uint32_t stack_builder_build(struct stack_builder *builder, struct process *process,
			     const struct observation *observed, enum trace_root *root);
