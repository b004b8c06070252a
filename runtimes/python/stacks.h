// runtimes/python/stacks.h: places a sample's captured Python frames among its native ones.
#pragma once

#include "runtimes/python/codes.h"
#include "runtimes/python/eval_loop.h"

// Of one process. The owner fills in the first two, and the rest starts as zero.
struct python_stacks {
	struct python_codes codes;
	eval_loop_parts eval_loop;

	python_frame_list captured; // These two are for one sample.
	stack_frame_list merged;
};

void python_stacks_deinit(struct python_stacks *python);

// Leaves the frames as they are, unless the target's ranges hold a capture.
void python_stacks_merge(struct python_stacks *python, const struct unwind_target *target,
			 stack_frame_list *frames);
