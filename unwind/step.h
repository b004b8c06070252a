// unwind/step.h: goes from one frame to its caller, by the frame's rule.
#pragma once

#include "unwind/frame.h"
#include "unwind/rules.h"
#include "unwind/target.h"

// A frame that has been added to the stack.
struct position {
	struct registers registers;
	struct rule rule;
	bool is_return;
};

// How an attempt to add a frame's caller ended.
enum caller {
	CALLER_ADDED,
	CALLER_UNREADABLE, // It has been added, but its file could not be read, so it has no rule.
	// The return address is zero, or another that may mark the base of a fiber's stack. A frame
	// has been added for the second kind.
	CALLER_NONE,
	CALLER_OUT_OF_STACK,
	CALLER_NOT_FOUND,
};

// Appends the frame and gives its rule, unless its address cannot be one. False if the walk cannot
// go past it.
bool step_add_frame(const struct unwind_target *target, struct stack_frame frame, struct rule *rule,
		    stack_frame_list *out);
// The same for the frame that has these registers.
bool step_enter(const struct unwind_target *target, struct position *frame, stack_frame_list *out);
enum caller step_to_caller(const struct unwind_target *target, const struct position *frame,
			   struct position *caller, stack_frame_list *out);
