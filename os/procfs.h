// os/procfs.h: reads the state of a live process or thread, mostly from /proc.
#pragma once

#include <sys/types.h>

#include "base/bytes.h"

struct procfs_figures {
	bool is_zombie;
	uint32_t parent, thread_count;
	uint64_t start; // On CLOCK_MONOTONIC, to the kernel's tick.
	uint64_t user_time, system_time;
	uint64_t children_time; // CPU time of the children that it has reaped.
};

bool procfs_read_figures(uint32_t pid, struct procfs_figures *out); // False if it is gone.
bool procfs_read_thread_figures(uint32_t pid, uint32_t tid, struct procfs_figures *out);
char *procfs_read_name(uint32_t pid, uint32_t tid); // NULL if it is gone.

// Of all CPUs together, to the kernel's tick; or 0 if unknown.
struct machine_times {
	uint64_t busy;
	uint64_t stolen; // The part of that which interrupts and the hypervisor took.
};

struct machine_times procfs_read_machine_times(void);

struct process_status {
	uid_t owner; // Its file-system uid.
	uint32_t pid; // Of the process, if a thread was asked about.
	uint32_t own_pid; // Its pid as seen inside its own pid namespace.
	uint32_t tracer, seccomp_filters;
	uint64_t blocked_signals, ignored_signals, caught_signals;
	uint64_t queued_signals, signal_limit; // Of its user, and its RLIMIT_SIGPENDING.
};

bool procfs_read_status(uint32_t pid, struct process_status *out); // False if it is gone.

// Returns how much it has read.
size_t procfs_read_memory(uint32_t tid, uint64_t address, void *out, size_t size);

// Appends nothing if the process is gone, or still within its exec.
void procfs_read_arguments(uint32_t pid, byte_buffer *out);
