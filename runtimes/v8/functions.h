// runtimes/v8/functions.h: a function's name and script, and the lines of that script.
#pragma once

#include "runtimes/v8/heap.h"

enum {
	V8_SCRIPT_ID = 64,
	V8_SCRIPT_FUNCTIONS = 88, // An array, by their literal ids.
};

struct v8_script;

struct script_entry {
	uint64_t key; // Its address.
	uint64_t id;
	struct v8_script *script; // NULL if it could not be read.
};

// The owner sets the first two. The rest starts as zero.
struct v8_functions {
	struct v8_heap *heap;
	struct script_functions *known;
	INTERN(struct script_entry) scripts;
	VECTOR(struct v8_script *) replaced; // Kept, since they may still be lent.
	uint64_t churn_at; // When a script was last found in the place of another; or 0.
	size_t size; // Of the scripts, in bytes.
};

struct v8_function {
	const struct script_function *function;
	const struct v8_script *script; // Lent until v8_functions_clear.
	uint64_t script_address, script_id;
	uint64_t script_seen_at; // When its script was first read.
};

void v8_functions_clear(struct v8_functions *functions); // It can be used again.

// For the SharedFunctionInfo of a function that has been compiled.
bool v8_function_read(struct v8_functions *functions, uint64_t shared, struct v8_function *out);
// The line of a position, which counts characters from the start of the script; or 0.
uint32_t v8_script_line(const struct v8_script *script, int64_t position);

// The BytecodeArray that a function or its baseline code points at, by whatever way; or 0.
uint64_t v8_bytecode_in(struct v8_heap *heap, uint64_t data);
uint64_t v8_shared_bytecode(struct v8_heap *heap, uint64_t shared);
