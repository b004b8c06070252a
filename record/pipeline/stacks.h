// record/pipeline/stacks.h: turns the addresses of a stack into its id in the trace: the kernel's
// frames on top of the user's, each placed in its object.
#pragma once

#include "record/pipeline/kernel_space.h"
#include "record/pipeline/walker.h"

// Set the first group, and leave the rest zero.
struct stack_builder {
	struct objects *objects;
	struct trace_tables *tables;
	struct jits *jits;
	struct kernel_space *kernel;

	VECTOR(uint32_t) locations; // Innermost first.
};

void stack_builder_deinit(struct stack_builder *builder);

uint32_t stack_builder_build(struct stack_builder *builder, struct process *process, uint64_t time,
			     const struct walked_stack *stack);
