// os/procfs.h: what can only be learnt about a process while it lives.
#pragma once

#include <sys/types.h>

#include "base/bytes.h"
#include "os/process.h"

struct process_status {
	uid_t owner; // Of the files that it makes.
	uint32_t pid; // Of the process, if a thread was asked about.
	uint32_t own_pid; // In its own namespace.
	uint32_t tracer, seccomp_filters;
	uint64_t blocked_signals, ignored_signals, caught_signals;
};

bool procfs_read_status(uint32_t pid, struct process_status *out); // False if it is gone.

// Returns how much it has read.
size_t procfs_read_memory(uint32_t tid, uint64_t address, void *out, size_t size);

// Appends nothing if the process is gone, or still within its exec.
void procfs_read_arguments(uint32_t pid, byte_buffer *out);
