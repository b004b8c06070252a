// unwind/unwinder.h: finds a thread's callers from its registers and its stack.
// Each return address is checked to follow a call. Where a caller is not certain, the walk stops.
#pragma once

#include "format/rows.h"
#include "unwind/frame.h"
#include "unwind/target.h"

// Each appends the frames, innermost first, and returns the reason why they end.
enum trace_root unwind_stack(const struct unwind_target *target, struct registers registers,
			     stack_frame_list *out);
// Takes the addresses that the kernel found by following frame pointers. Where the unwind data
// shows that a function keeps none, the result has a gap, or ends.
enum trace_root unwind_check_chain(const struct unwind_target *target, struct bytes chain,
				   stack_frame_list *out);
// Takes the addresses that another unwinder found.
enum trace_root unwind_check_frames(const struct unwind_target *target, struct bytes addresses,
				    stack_frame_list *out);
