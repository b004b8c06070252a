// preload/program.h: decides, before an exec, how the new program can be sampled. The recorder asks
// this of the command, and the library of every program that its process starts.
//
// All of it is async-signal-safe.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct file_id {
	uint64_t device, inode;
};

// What a program must have in common with the recorder to take the library.
struct library_needs {
	struct file_id library, dynamic_linker;
	uint32_t user;
};

enum program_kind {
	PROGRAM_MISSING, // The exec will fail.
	PROGRAM_TAKES_LIBRARY,
	PROGRAM_NEEDS_TRACER,
	PROGRAM_PRIVILEGED, // It would ignore the library, and lose its privileges if traced.
};

struct program {
	enum program_kind kind;
	char first_library[32]; // AddressSanitizer's, which refuses to run after another; or "".
};

// `folder` and `path` are as for openat. With an empty path, `folder` is the program itself.
struct program program_inspect(int folder, const char *path, const char *library,
			       const struct library_needs *needs);
// Finds the file that execvp would run. Gives `name` itself, or `buffer`, or NULL.
const char *program_search(const char *name, char buffer[PATH_MAX]);

struct file_id file_id_of(const char *path); // All zeros if there is no such file.
