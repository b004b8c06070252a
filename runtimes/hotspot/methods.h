// runtimes/hotspot/methods.h: the names and lines of a JVM's methods, by the address of a Method.
#pragma once

#include "runtimes/hotspot/jvm.h"

struct method {
	uint64_t key; // Its address.
	const struct script_function *function;
	uint64_t bytecodes; // Their address.
	uint32_t bytecode_size;
	uint32_t lines; // The id of its compressed table, in `line_tables`.
	uint64_t ran_at; // The latest time at which it is known to have been running.
};

// All zeros is an empty table.
struct methods {
	INTERN(struct method) table;
	struct strings line_tables;
	size_t line_bytes;
	byte_buffer copy;
};

void methods_deinit(struct methods *methods);

// The method that was running at that time. Lends it until the next call. NULL if it cannot be
// read, or another may have taken its place.
const struct method *methods_find(struct methods *methods, struct jvm *jvm, uint64_t address,
				  uint64_t time);
// For one that has turned out to be out of date: a class can be redefined at any time.
void methods_forget(struct methods *methods, uint64_t address);

// At the bytecode with that index, which is negative if it is not known.
struct stack_frame methods_frame(const struct methods *methods, const struct jvm *jvm,
				 const struct method *method, int64_t index);

static inline struct stack_frame unknown_frame(const struct jvm *jvm)
{
	return script_frame(script_functions_unknown(jvm->functions), 0);
}
