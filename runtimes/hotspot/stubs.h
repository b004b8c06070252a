// runtimes/hotspot/stubs.h: the frames of all other generated code: intrinsics, adapters, tables of
// virtual calls, and the ways into and out of the JVM.
#pragma once

#include "runtimes/hotspot/walk.h"

struct named_stub {
	uint64_t start, end;
	const struct script_function *function;
};

// All zeros is an empty table.
struct stubs {
	uint64_t newest; // Of the JVM's list, when that was read.
	VECTOR(struct named_stub) named; // By address.
	uint64_t call_stub_return, return_barrier; // 0 until the JVM has made them.
};

void stubs_deinit(struct stubs *stubs);

bool stubs_is_return_address(struct stubs *stubs, const struct jvm *jvm, const struct blob *blob,
			     uint64_t address);
void stubs_name(const struct java_walk *walk, struct stubs *stubs, struct blob *blob,
		uint64_t address, bool is_return);
enum step stubs_step(const struct java_walk *walk, struct stubs *stubs, struct blob *blob,
		     bool is_return, struct registers *registers);

// A frame that is named after the whole blob, and not after a stub in it.
struct stack_frame stub_frame_of(const struct jvm *jvm, struct blob *blob);
