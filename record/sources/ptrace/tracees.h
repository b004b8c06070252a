// record/sources/ptrace/tracees.h: the traced processes and threads. No record says what they map
// or call themselves, so this looks, and tells the pipeline what has changed.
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
	int64_t owed_to_short_threads; // Their exact CPU time, less what their samples stood for.
	VECTOR(int) timers, orphans; // Of live threads, and of those that have ended.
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
	uint64_t accounted; // Its clock's ticks up to its last sample.
	uint64_t cpu_time, credited; // Exactly, at that sample; and what all its samples stand for.
	bool was_running_before; // So that its CPU time does not start with us.
	bool is_off_limits; // It cannot have a timer.

	bool was_interrupted; // By us, and has yet to stop.
	bool is_watched; // For running without samples, since the scan that noted its times.
	uint64_t samples, samples_at_scan, user_time_at_scan, system_time_at_scan;
	uint64_t blocked_after_turns; // How often it had run when last seen blocked, or 0.
};

// Set the first group, and leave the rest zero.
struct tracees {
	struct pipeline *pipeline;
	bool keeps_arguments;

	INTERN(struct tracee) threads;
	size_t live_count;
	struct thread_files files;
	struct error *failure; // The pipeline's first.
};

void tracees_deinit(struct tracees *tracees);
void tracees_observe(struct tracees *tracees, const struct observation *observed);

// Of the present moment.
struct observation tracee_observation(const struct tracee *tracee, enum observation_kind kind);

// A tracee's address holds until the next one is added.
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
