// preload/exec.h: passes the sampling on to each program that the process starts.
#pragma once

#include "preload/library.h"

// How a program that this process starts now, with those variables, can be sampled. If it need not
// be, as when the recorder has gone, the answer is PROGRAM_MISSING.
struct program exec_inspect(int folder, const char *path, char *const *variables);

int exec_at(int folder, const char *path, char *const *arguments, char *const *variables,
	    int flags); // execveat.
