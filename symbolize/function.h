// symbolize/function.h: a function's extent and name, from any kind of symbol table.
#pragma once

#include <stdint.h>

struct function {
	uint64_t start, size;
	const char *name; // Mangled. NULL if only its extent is known.
	const char *file; // The source file of a local symbol, or NULL.
};
