// record/sources/ptrace/blocked.h: polls /proc for where a thread is blocked, and since when,
// without stopping it. A wait lasts from the first poll that finds it to the first that does not.
#pragma once

#include "record/sources/ptrace/stack_reader.h"
#include "record/sources/ptrace/thread_files.h"

enum {
	OFF_CPU_INDEX = 1 // Among the plan's events.
};

// What the latest poll found. All zeros to begin with.
struct polled_thread {
	uint64_t cpu_time, slices;
	bool is_blocked, is_wait_reported;
	struct blocked_call call; // The last in which it was found.
	uint64_t since;
	// While it finishes a call for the tracer, where the program made that call. Otherwise 0.
	uint64_t own_pc, own_sp;
};

struct blocked_poller {
	struct thread_files *files;
	// The rest is for reporting waits, which is done only if `stacks` is set.
	struct stack_reader *stacks;
	void *context;
	void (*observe)(void *context, const struct observation *observed);
	// Before each sample: report what is new in the thread's maps. It may change the text.
	void (*notice_changes)(void *context, pid_t tid, char *maps);
};

void blocked_poll(const struct blocked_poller *poller, pid_t pid, pid_t tid,
		  struct polled_thread *thread);

// False unless the thread is blocked. If that is outside any system call, the number is -1.
bool blocked_read_place(struct thread_files *files, pid_t pid, pid_t tid, struct blocked_call *out);
// A sample of the thread in that place, without its time and event. It borrows from the reader.
struct observation blocked_sample(struct stack_reader *stacks, pid_t pid, pid_t tid,
				  const struct blocked_call *place, const char *maps);
// How often the thread has been given a CPU; 0 if it is gone.
uint64_t blocked_slices(struct thread_files *files, pid_t pid, pid_t tid);
// How often the thread has been given a CPU since the latest poll.
uint64_t blocked_slices_since(struct thread_files *files, pid_t pid, pid_t tid,
			      const struct polled_thread *thread);
