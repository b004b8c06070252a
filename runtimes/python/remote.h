// runtimes/python/remote.h: runs the walk (walk.h) on the memory of another process.
#pragma once

#include "runtimes/python/layout.h"
#include "runtimes/runtime.h"

struct python_memo;

struct python_remote {
	const struct python_target *target;
	struct runtime_memory memory;
	byte_buffer *capture; // What is found is added to it.
};

struct python_memo *python_memo_create(void); // For `free`.

// For a thread that is not running. `thread` is as for python_begin.
void python_remote_capture(const struct python_remote *remote, struct python_memo *memo,
			   uint32_t pid, uint64_t thread);
// Describes whatever code object is at the address now, under its own fingerprint.
void python_remote_describe(const struct python_remote *remote, uint64_t code);
