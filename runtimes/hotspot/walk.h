// runtimes/hotspot/walk.h: what the code for each kind of frame is given: compiled.h, interpreter.h
// and stubs.h. Each names its frames, and replaces their registers with the caller's.
#pragma once

#include "runtimes/hotspot/blobs.h"
#include "runtimes/hotspot/methods.h"

struct java_walk {
	struct jvm *jvm;
	struct methods *methods;
	const struct unwind_target *target;
	uint64_t time;
	stack_frame_list *named; // Frames are appended, innermost first.
};

// Every frame has its caller's frame pointer and then the return address at its top. Java code
// keeps no other register for its caller.
static inline void set_caller(const struct arch *arch, uint64_t pc, uint64_t sp, uint64_t fp,
			      struct registers *registers)
{
	registers->pc = pc;
	registers->known = 0;
	registers_set(registers, arch->sp, sp);
	registers_set(registers, arch->fp, fp);
}

static inline enum step step_to_top(const struct java_walk *walk, uint64_t top,
				    struct registers *registers)
{
	uint64_t fp, pc;

	if (!target_read_word(walk->target, top - 16, &fp) ||
	    !target_read_word(walk->target, top - 8, &pc))
		return STEP_OUT_OF_STACK;
	set_caller(walk->jvm->arch, pc, top, fp, registers);
	return STEP_DONE;
}
