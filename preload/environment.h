// preload/environment.h: the two variables that bring the library into a new program. They are
// added just before its exec, and the library removes them before any of the program's code runs.
//
// All of it is async-signal-safe.
#pragma once

#include <stddef.h>

#include "preload/program.h"

#define PRELOAD_VARIABLE "LD_PRELOAD"
#define CONNECTION_VARIABLE "HWPROF_PRELOAD"

enum {
	ADDED_VARIABLES = 2,
};

// The value of CONNECTION_VARIABLE.
struct connection {
	uint64_t segment, cookie; // Those of the region.
	uint64_t cpu_time; // What the thread's clock showed before the exec.
	uint32_t is_merged; // A shell has merged our PRELOAD_VARIABLE with the program's own.
	uint32_t wraps_allocator; // So the library is loaded before the program's own preloads.
};

static inline struct connection connection_for_child(const struct connection *own)
{
	return (struct connection){ own->segment, own->cookie,
				    .wraps_allocator = own->wraps_allocator };
}

// The last value of a variable, which is the one that the dynamic linker takes; or NULL.
char *environment_find(char *const *variables, const char *name);
size_t environment_count(char *const *variables);

struct addition {
	char *const *variables; // The program's own. May be NULL.
	const char *library, *first_library;
	struct connection connection;
};

// `memory` needs environment_size bytes, aligned for pointers. The added variables come last.
size_t environment_size(const struct addition *addition);
char **environment_add(const struct addition *addition, void *memory);

// Undoes that in the new program. False if its environment has no connection.
bool environment_take(char **variables, struct connection *connection, char library[PATH_MAX]);
