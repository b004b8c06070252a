// record/pipeline/processes.h: which processes and threads exist, by ids that the kernel reuses.
#pragma once

#include "base/bytes.h"
#include "base/intern.h"
#include "record/pipeline/address_space.h"

enum {
	MAX_THREAD_NAME = 64
};

// What /proc showed at a time that the observations have not yet reached. All zeros is nothing.
struct upcoming {
	uint64_t time;
	struct address_space space;
	char *name; // The process's, if it may have run another program; or NULL.
};

void upcoming_clear(struct upcoming *upcoming);

struct process_heap;
struct process_runtime;

// One program image: an exec makes a new one.
struct process {
	uint32_t serial, parent; // The serial is never reused.
	uint32_t pid;
	bool replaced_parent;
	bool was_sampled;
	bool is_outsider; // It is not being recorded, but has woken a thread that is.
	bool is_loading; // Its exec may still be under way.
	uint64_t start, end;
	bool exit_was_lost; // So `end` is only a time by which it had ended.
	unsigned thread_count;
	char name[MAX_THREAD_NAME];
	byte_buffer arguments;
	struct address_space space;
	struct address_space data; // Its other mappings, if data addresses are recorded.
	struct process_runtime *runtimes; // A list.
	struct process_heap *heap; // Or NULL.
	uint32_t segment; // The last segment of the trace that describes it as it is now.

	// For mappings.c.
	struct upcoming upcoming;
	uint64_t knows_loss; // The end of the last loss of records that `space` allows for.
	uint64_t checked_at; // The checks of its used mappings hold for samples up to this time.
	uint64_t next_search;
	bool is_unreadable; // In /proc, since `checked_at`.
};

struct thread {
	uint32_t key; // Its tid.
	uint32_t process; // A serial.
	uint32_t pid;
	uint64_t end;
	uint64_t missing_at; // When it was found not to exist, though no record had said so; or 0.
	char name[MAX_THREAD_NAME];
	uint64_t cgroup; // The id in its latest sample, or 0.
	uint32_t segment, id; // Its row in the trace, under this name and in this cgroup.
};

struct process_entry {
	uint32_t key; // A pid.
	struct process *process;
};

// The owner sets the callback. The rest starts as zero.
struct processes {
	// Called when a process has ended or exec'd. It may yet have a few samples.
	void (*on_end)(void *context, struct process *process);
	void *context;

	INTERN(struct process_entry) by_pid;
	INTERN(struct thread) threads;
	uint32_t serials;
};

void processes_deinit(struct processes *processes);

// Each adds the process or thread if it is new. A thread pointer is valid until the next call.
struct process *processes_get(struct processes *processes, uint32_t pid);
struct thread *processes_thread(struct processes *processes, uint32_t pid, uint32_t tid);

struct task {
	uint32_t pid, tid;
};

void processes_fork(struct processes *processes, struct task parent, struct task child,
		    uint64_t time);
// Adds a process that was running before the recording began.
void processes_adopt(struct processes *processes, uint32_t parent_pid, uint32_t pid,
		     uint64_t start);
void processes_exec(struct processes *processes, uint32_t pid, uint64_t time);
void processes_rename(struct processes *processes, struct task task, const char *name);
void processes_set_cgroup(struct processes *processes, struct task task, uint64_t cgroup); // Or 0.
void processes_exit(struct processes *processes, struct task task, uint64_t time);

// Asks the kernel which threads still exist, in case their exit records were lost. The records of
// a missing thread may be on their way, so it ends only in a later call, once `time` has caught up.
void processes_end_missing(struct processes *processes, uint64_t time);
void processes_forget_ended(struct processes *processes, uint64_t before);
