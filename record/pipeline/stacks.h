// record/pipeline/stacks.h: finds the object and function of each frame of a stack, and gives the
// stack its id in the trace.
#pragma once

#include "record/pipeline/walker.h"

// A frame of the previous stack, and the id of that stack from its root down to this frame.
struct built_frame {
	uint64_t address;
	const struct script_function *function; // Or NULL.
	uint32_t line, stack;
	bool is_return, is_interpreter;
};

struct stack_builder {
	struct code_tables code;
	struct trace_tables *tables;
	VECTOR(uint32_t) locations; // Innermost first.

	// Most stacks begin like the one before, and that part need not be looked up again.
	uint32_t previous_process; // A serial.
	enum trace_root previous_root;
	VECTOR(struct built_frame) previous; // Outermost first, as far as generated code.
};

void stack_builder_init(struct stack_builder *builder, struct code_tables code,
			struct trace_tables *tables);
void stack_builder_deinit(struct stack_builder *builder);

// Must be called when a mapping changes, or a segment of the trace starts.
void stack_builder_forget(struct stack_builder *builder);

// The location of an instruction that is in no stack, in the kernel or not.
uint32_t stack_builder_locate(struct stack_builder *builder, struct process *process, uint64_t time,
			      uint64_t address);
uint32_t stack_builder_build(struct stack_builder *builder, struct process *process, uint64_t time,
			     const struct walked_stack *stack);
