// record/sources/ptrace/tracees.h: the traced processes and threads. ptrace does not report new
// mappings or names, so this reads them from /proc and tells the pipeline what has changed.
#pragma once

#include "base/intern.h"
#include "record/pipeline/pipeline.h"
#include "record/proc_scan.h"
#include "record/sources/ptrace/thread_files.h"

struct traced_process {
	pid_t pid;
	unsigned thread_count;
	struct known_mappings mappings;
	uint64_t vdso; // Its address, or 0.
	// Exact CPU time of its ended short threads, minus their samples' weights.
	int64_t short_thread_balance;
	VECTOR(int) timers, orphans; // Timer ids of live threads, and those still to be deleted.
};

enum {
	NO_TIMER = -1
};

struct tracee {
	pid_t key; // Its tid.
	struct traced_process *process; // NULL once it has ended.
	char name[16];

	int timer;
	uint64_t interval; // As the timer has been set; 0 until it is.
	uint64_t accounted; // CPU time by ticks, up to its last sample.
	// Exact CPU time at that sample, and the sum of its samples' weights.
	uint64_t cpu_time, credited;
	// It ran before we attached, so not all its CPU time is ours to count.
	bool was_running_before;
	bool cannot_have_timer;

	bool was_interrupted; // We sent PTRACE_INTERRUPT, and it has not stopped yet.
	bool is_watched; // It has given no sample since the scan that noted the times below.
	uint64_t samples, samples_at_scan, user_time_at_scan, system_time_at_scan;
	uint64_t blocked_after_slices; // Its count of time slices when last seen blocked, or 0.
};

// Set `pipeline` and `keeps_arguments`, and leave the rest zero.
struct tracees {
	struct pipeline *pipeline;
	bool keeps_arguments;

	INTERN(struct tracee) threads;
	size_t live_count;
	struct thread_files files;
	struct error *failure; // The first error from the pipeline.
};

void tracees_deinit(struct tracees *tracees);
void tracees_observe(struct tracees *tracees, const struct observation *observed);

// An observation of this thread, at the current time.
struct observation tracee_observation(const struct tracee *tracee, enum observation_kind kind);

// A pointer to a tracee is valid until the next one is added.
struct tracee *tracees_find(struct tracees *tracees, pid_t tid); // Or NULL.
// NULL if it is gone.
struct tracee *tracees_add(struct tracees *tracees, pid_t tid, bool was_running_before);
// `former_tid` is that of the thread that made the call.
struct tracee *tracees_on_exec(struct tracees *tracees, pid_t pid, pid_t former_tid);
void tracees_remove(struct tracees *tracees, struct tracee *tracee);
void tracees_forget_ended(struct tracees *tracees);

// Lends the text until the next call.
char *tracees_read(struct tracees *tracees, const struct tracee *tracee, enum thread_file kind);
void tracees_notice_changes(struct tracees *tracees, struct tracee *tracee);
