// runtimes/v8/code.h: one piece of V8's code, read from the heap: which function and line each
// offset stands for.
#pragma once

#include "runtimes/v8/functions.h"
#include "runtimes/v8/tables.h"

enum v8_code_kind {
	V8_CODE_BYTECODE,
	V8_CODE_BASELINE, // It has no sites of its own, but offsets in its bytecode.
	V8_CODE_OPTIMIZED,
	V8_CODE_REGEXP,
	V8_CODE_OTHER,
};

// A line of a function. If that was inlined, the call to it is another site.
struct v8_site {
	const struct script_function *function;
	uint32_t line;
	int32_t call; // In the code's `calls`, or -1.
};

struct v8_site_row {
	uint32_t offset;
	struct v8_site site;
};

enum {
	V8_MAX_MARKS = 4,
	V8_MAX_MARK_SIZE = 40,
};

// Some bytes of an object that do not change while it lives and stays in its place.
struct v8_mark {
	uint64_t object;
	uint8_t offset, size;
	uint8_t bytes[V8_MAX_MARK_SIZE];
};

struct v8_code {
	enum v8_code_kind kind;
	uint64_t start; // Of the instructions; or the BytecodeArray.
	uint32_t size;
	uint64_t shared; // The function's SharedFunctionInfo, unless this is baseline code.
	uint64_t bytecode; // Of baseline code.
	const struct script_function *function;
	uint64_t script_seen_at;

	VECTOR(struct v8_site_row) sites;
	VECTOR(struct v8_site) calls;

	v8_offset_list bytecode_offsets; // These two are of baseline code.
	uint32_t prologue_size;
	v8_exit_list exits; // These two are of optimized code.
	uint32_t exits_start;

	struct v8_mark marks[V8_MAX_MARKS];
	unsigned mark_count;
};

// The last object of machine code that starts before the address, or 0.
uint64_t v8_find_instructions(struct v8_heap *heap, uint64_t address);

// Each gives NULL unless all of it could be read.
// Nothing leads from bytecode to its function, so this needs a closure that has this bytecode.
struct v8_code *v8_code_of_bytecode(struct v8_functions *functions, uint64_t bytecode,
				    uint64_t closure);
struct v8_code *v8_code_of_instructions(struct v8_functions *functions, uint64_t instructions);
void v8_code_destroy(struct v8_code *code);
DEFINE_AUTO(struct v8_code *, v8_code_destroy);

size_t v8_code_memory(const struct v8_code *code);
bool v8_code_is_unchanged(const struct v8_heap *heap, const struct v8_code *code);
uint64_t v8_closure_bytecode(struct v8_heap *heap, uint64_t closure); // Or 0.

// The offset may be negative, for one that is not known.
struct v8_site v8_code_site(const struct v8_code *code, int64_t offset, bool is_return);
int64_t v8_baseline_offset(const struct v8_code *code, uint32_t offset); // In its bytecode, or -1.
