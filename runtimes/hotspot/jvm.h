// runtimes/hotspot/jvm.h: one running JVM, and how to read its memory.
#pragma once

#include "runtimes/hotspot/layout.h"
#include "runtimes/hotspot/library.h"
#include "runtimes/hotspot/unloading.h"

struct jvm {
	const struct arch *arch;
	struct runtime_memory memory;
	struct script_functions *functions;
	void *decoder; // Of instructions.
	struct jvm_library library;
	struct layout layout;
	struct unloading unloading;
	bool has_dense_scopes; // -XX:+DebugNonSafepoints
	bool keeps_frame_pointers; // -XX:+PreserveFramePointer
	bool has_perf_map; // Or will write one. Methods are then named as they are there.
};

// Each gives 0 for memory that cannot be read.
uint64_t jvm_integer(const struct jvm *jvm, uint64_t address, size_t size);

static inline uint64_t jvm_word(const struct jvm *jvm, uint64_t address)
{
	return jvm_integer(jvm, address, sizeof(uint64_t));
}

// A C string, cut to fit. It is empty if it cannot be read.
void jvm_text(const struct jvm *jvm, uint64_t address, char *out, size_t size);
// Replaces the buffer's content. False if it cannot be read, or is too large to be true.
bool jvm_copy(const struct jvm *jvm, uint64_t address, uint64_t size, byte_buffer *out);

// A member of a structure that has been copied; 0 if it lies outside the copy.
uint64_t member_of(const byte_buffer *copy, uint64_t offset, size_t size);
