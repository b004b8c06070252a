// runtimes/python/layout.h: where one build of CPython keeps what a profiler reads. The recorder
// works it out from the interpreter's file (build.h), and hands it to whoever captures frames.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// How the frames that one native call of the eval loop runs are told from those of the next.
enum python_calls {
	PYTHON_CALL_PER_FRAME, // Up to 3.10: each running frame has a call of its own.
	PYTHON_CALL_HAS_CFRAME, // 3.11: each call has a _PyCFrame, which points to its frames.
	PYTHON_CALL_HAS_SHIM, // From 3.12: each call puts a frame without code into the chain.
};

// Offsets in bytes, unless they say otherwise. One whose field a version lacks is 0.
struct python_layout {
	uint8_t minor; // The version: 11 for 3.11.
	uint8_t calls; // An enum python_calls.

	uint16_t runtime_interpreters;
	uint16_t interpreter_next, interpreter_threads;

	uint8_t thread_next, thread_interpreter, thread_id;
	uint8_t thread_frame; // Or, if thread_has_cframe, the _PyCFrame that points to it.
	uint8_t thread_has_cframe;
	uint8_t cframe_frame, cframe_previous;

	uint8_t frame_previous, frame_code;
	uint8_t frame_instruction; // A pointer from 3.11, and an index before.
	uint8_t frame_state; // A byte, which is the last that is read. From 3.11 it is `owner`.
	uint8_t frame_running_state; // Up to 3.10, that byte's value in a frame that is running.
	uint8_t frame_index_unit; // Up to 3.10, the bytes that one step of the index stands for.
	uint8_t frame_bytecode_copy; // Free-threaded builds give each thread a copy of the
				     // bytecode.

	uint8_t object_size; // Of the header of every object, which ends with its type.
	uint8_t code_size; // From 3.11 the bytecode follows.
	uint8_t code_name, code_file, code_lines, code_first_line;
	uint8_t code_version; // From 3.12, a number that no other code object has.
	uint8_t code_bytecode_copies;

	uint8_t text_ascii, text_other; // Where a string's characters start.
	uint8_t text_state_shift; // The bits of its state that precede its kind.
};

// The interpreter in one process.
struct python_target {
	uint64_t runtime; // The address of _PyRuntime. 0 if the process has none.
	struct python_layout layout;
};
