// unwind/frame.h: one frame of a sampled stack, before it is given a name.
#pragma once

#include "base/vector.h"

enum stack_frame_kind {
	STACK_FRAME_NATIVE, // In a file's code, or at an address where nothing is mapped.
	STACK_FRAME_KERNEL,
	STACK_FRAME_JIT,
	STACK_FRAME_SCRIPT, // A function that a runtime has named, whether compiled, inlined or
			    // not.
	STACK_FRAME_STUB, // Generated code that a runtime has named, but that is no script's.
	STACK_FRAME_GAP, // Stands for frames that are missing.
};

struct script_function;

struct stack_frame {
	uint64_t address; // 0 in a script's frame.
	// The stack pointer in this frame, or 0 if it is not known. It places a runtime's own
	// frames among the native ones.
	uint64_t sp;
	union {
		uint64_t fp; // The frame pointer's register, or 0 if it is not known.
		const struct script_function *function; // In a script's frame, or a stub's.
	};
	uint32_t line; // In a script's frame; 0 if it is not known.
	uint8_t kind; // An enum stack_frame_kind.
	bool is_return; // The address follows a call, so the frame's code is the byte before it.
	bool is_thread_root; // It made a call, and its unwind data says that it has no caller.
	bool is_interpreter; // It only runs the script's frame outside it, so reports leave it out.
};

typedef VECTOR(struct stack_frame) stack_frame_list; // Innermost first.

// An address inside the instruction that the frame is executing.
static inline uint64_t stack_frame_code(const struct stack_frame *frame)
{
	return frame->address - frame->is_return;
}
