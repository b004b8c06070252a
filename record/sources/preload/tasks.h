// record/sources/preload/tasks.h: the processes and threads that have the library.
#pragma once

#include "base/intern.h"
#include "preload/region.h"
#include "record/sources/preload/snapshots.h"
#include "record/sources/ptrace/blocked.h"
#include "record/sources/ptrace/weights.h"

struct task_name {
	char text[TASK_NAME_SIZE]; // Padded with zeros.
};

struct task_name task_name_of(const char *text);

struct preloaded_thread {
	uint32_t key; // Its tid.
	bool is_live;
	struct task_name name;
	struct thread_account account;
	uint64_t skipped_samples;
	struct polled_thread polled;
};

struct preloaded_process {
	uint32_t pid;
	struct task_name program;
	INTERN(struct preloaded_thread) threads;
	uint64_t last_message; // Its time.
	bool is_leaving; // It is about to make an exec.
	bool has_region; // It has been seen to.
	bool is_gone; // At the last sweep.

	struct snapshots snapshots;
	uint32_t needs_snapshot_of; // A thread with a sample since the last snapshot, or 0.
	struct snapshot
		pending; // Taken by the recorder, and perhaps too late. Its text may be NULL.
};

// Set `producer` and `segment`, and leave the rest zero.
struct preloaded_tasks {
	struct producer *producer;
	uint64_t segment; // The region's id.
	INTERN(struct {
		uint32_t key;
		struct preloaded_process *process; // NULL once it has ended.
	}) processes;
};

void preloaded_tasks_deinit(struct preloaded_tasks *tasks);

// The text of a thread's `maps`, or NULL unless it has the region. A message may name any thread,
// and must not make hwprof look into a stranger's.
char *preloaded_read_maps(const struct preloaded_tasks *tasks, uint32_t tid);

struct preloaded_process *preloaded_find(struct preloaded_tasks *tasks, uint32_t pid); // Or NULL.
// Replaces whatever had the pid.
struct preloaded_process *preloaded_start(struct preloaded_tasks *tasks, uint32_t pid,
					  uint64_t time);
// Adds it if need be. The pointer is valid until the next thread is added.
struct preloaded_thread *preloaded_thread(struct preloaded_process *process, uint32_t tid);

// Reports the thread's name, if it is a new one.
void preloaded_rename(struct preloaded_tasks *tasks, const struct preloaded_process *process,
		      struct preloaded_thread *thread, const char *name, uint64_t time);
// Makes it the pending snapshot, and takes over its text.
void preloaded_offer_snapshot(struct preloaded_process *process, struct snapshot snapshot);

// These two report exits to the pipeline. preloaded_forget does not.
void preloaded_end_thread(struct preloaded_tasks *tasks, const struct preloaded_process *process,
			  struct preloaded_thread *thread, uint64_t time);
void preloaded_end(struct preloaded_tasks *tasks, struct preloaded_process *process, uint64_t time);
void preloaded_forget(struct preloaded_tasks *tasks, uint32_t pid, uint64_t time);

// Ends the processes that were killed, and frees what has ended.
void preloaded_sweep(struct preloaded_tasks *tasks, uint64_t time);
