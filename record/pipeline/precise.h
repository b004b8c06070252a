// record/pipeline/precise.h: unwinds the samples of precise events on x86, whose instruction
// pointer may be from an earlier instant than their other registers and their stack.
#pragma once

#include "format/rows.h"
#include "unwind/frame.h"
#include "unwind/target.h"

struct walker;

// All zeros to begin with.
struct precise_state {
	// Samples that showed which address the stack pointer belongs to on this machine.
	uint64_t votes_for_precise, votes_for_interrupt;
	uint64_t cut_stacks;
};

// As unwind_stack, for the walker's sample. It may correct registers->pc. Gives no frames where the
// callers are in doubt.
enum trace_root precise_unwind(struct walker *walker, const struct unwind_target *target,
			       struct registers *registers, stack_frame_list *out);
