// runtimes/python/eval_loop.h: which native code is CPython's eval loop.
#pragma once

#include "symbolize/binary.h"

struct eval_loop_part {
	uint64_t start, end; // In the process.
	// Where the loop is a chain of tail calls, this is an instruction's function. Its frame is
	// inside that of the call of the loop.
	bool is_instruction;
};

typedef VECTOR(struct eval_loop_part) eval_loop_parts;

// Finds none in a file without symbols.
void eval_loop_find(struct binary *binary, uint64_t bias, eval_loop_parts *out);
const struct eval_loop_part *eval_loop_part_at(const eval_loop_parts *parts, uint64_t address);
