// record/pipeline/stacks.h: finds the object and function of each frame of a stack, and gives the
// stack its id in the trace.
#pragma once

#include "record/pipeline/walker.h"

struct stack_builder {
	struct code_tables code;
	struct trace_tables *tables;
	VECTOR(uint32_t) locations; // Innermost first.
};

void stack_builder_init(struct stack_builder *builder, struct code_tables code,
			struct trace_tables *tables);
void stack_builder_deinit(struct stack_builder *builder);

uint32_t stack_builder_build(struct stack_builder *builder, struct process *process, uint64_t time,
			     const struct walked_stack *stack);
