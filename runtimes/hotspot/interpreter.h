// runtimes/hotspot/interpreter.h: the frames of interpreted methods.
#pragma once

#include "runtimes/hotspot/walk.h"

// The interpreter's code for one bytecode, or for entering one kind of method.
struct codelet {
	uint64_t start, end;
	bool is_entry;
	bool was_scanned; // Its exits and `linked_at` have been looked for.
	uint64_t linked_at; // The address from which the frame pointer is the new frame's, or 0.
};

// Code that runs after a frame has been removed.
struct frame_exit {
	uint64_t start, end;
};

// All zeros is one that has not been read yet.
struct interpreter {
	uint64_t start;
	byte_buffer code;
	VECTOR(struct codelet) codelets; // By address.
	VECTOR(struct frame_exit) exits;
};

void interpreter_deinit(struct interpreter *interpreter);

enum step interpreter_step(const struct java_walk *walk, struct interpreter *interpreter,
			   bool is_return, struct registers *registers);
