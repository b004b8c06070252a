// runtimes/script_functions.h: the functions that a runtime has found in one process. Each is kept
// once, and stays until the process is forgotten, since the stack of a wait may be held that long.
#pragma once

#include "base/strings.h"

enum {
	MAX_SCRIPT_FUNCTIONS = 1 << 20, // A program can make new ones without end.
	MAX_SCRIPT_NAME = 1024, // Bytes of a name or of a path.
};

// A hash of all that describes a function, which is the same in every process.
struct script_identity {
	uint64_t low, high;
};

struct script_function {
	struct script_identity identity;
	const char *object_name, *name, *file;
	uint32_t first_line;
};

struct pooled_function {
	struct script_identity key;
	struct script_function *function;
};

// The owner sets the name. The rest starts as zero.
struct script_functions {
	const char *object_name;
	struct strings strings;
	INTERN(struct pooled_function) pool;
};

void script_functions_deinit(struct script_functions *functions);

// Copies the texts, which may hold any bytes. `file` is "" and `first_line` is 0 if not known; that
// line tells apart the functions of one name in a file. Past the limits it gives the unknown one.
// This hashes the texts, so a runtime should remember the result.
const struct script_function *script_functions_add(struct script_functions *functions,
						   const char *name, const char *file,
						   uint32_t first_line);
// For a frame that is certainly there, but whose function could not be read.
const struct script_function *script_functions_unknown(struct script_functions *functions);
