// runtimes/python/lines.h: a code object's line table, which has had three formats.
#pragma once

#include "base/bytes.h"

struct python_line {
	uint32_t start; // An offset in the bytecode. The line holds until the next start.
	uint32_t line; // 0 for instructions that belong to none.
};

typedef VECTOR(struct python_line) python_line_list;

void python_lines_decode(uint8_t minor, struct bytes table, uint32_t first_line,
			 python_line_list *out);
uint32_t python_lines_find(const python_line_list *lines, uint32_t offset); // Or 0.
