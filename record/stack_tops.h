// record/stack_tops.h: remembers where each thread's outermost frame is, so that later copies of
// its stack can end there. The kernel copies on into the environment, or into the next mapping, and
// moving those bytes is the recorder's largest cost.
//
// One thread writes while others read, with no lock. That is safe because an entry is used only if
// the copy holds the same return address at the same place.
#pragma once

#include <stdatomic.h>

#include "record/observation.h"
#include "unwind/frame.h"

enum {
	STACK_TOP_SLOTS = 1024
};

// All zeros is an empty table. Threads may share a slot.
struct stack_tops {
	struct stack_top {
		_Atomic uint64_t sp, return_address;
	} by_tid[STACK_TOP_SLOTS];
};

// Takes the outermost frame that was found for a sample.
void stack_tops_learn(struct stack_tops *tops, uint32_t tid, const struct stack_frame *outermost);
// Shortens the sample's copy, if it is known to go on past the outermost frame.
void stack_tops_trim(const struct stack_tops *tops, struct observation *sample);
