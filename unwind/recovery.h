// unwind/recovery.h: what to do when a frame's unwind data leads to no caller. Hand-written unwind
// data is often wrong, or needs more than the ABI promises. The instructions then have to tell.
#pragma once

#include "unwind/step.h"

struct walk {
	const struct unwind_target *target;
	const struct registers *sampled;
	stack_frame_list *frames;
	size_t first; // The index of the frame that has the sampled registers.
};

// Takes the result of a step from the frame at an index, and returns the one to go by.
// It is CALLER_NONE only if that is proven.
enum caller recover(const struct walk *walk, size_t index, enum caller result,
		    const struct position *frame, struct position *caller);
