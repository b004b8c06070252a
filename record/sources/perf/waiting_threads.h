// record/sources/perf/waiting_threads.h: gives stacks to the waits that no sample describes: those
// that began before the recording, and those that have not ended. For the main thread.
#pragma once

#include "record/bpf/wait_programs.h"
#include "record/queue.h"
#include "record/sources/ptrace/blocked.h"

struct waiting_threads {
	const struct wait_programs *programs;
	struct producer *producer;
	uint32_t event; // The index of the off-CPU event.

	struct thread_files files;
	struct stack_reader stacks;
	blocked_thread_table reported;
	uint64_t next_scan;
	uint64_t unreadable; // Threads of which /proc would not tell.
};

void waiting_threads_init(struct waiting_threads *threads, const struct wait_programs *programs,
			  struct producer *producer, uint32_t event);
void waiting_threads_deinit(struct waiting_threads *threads);

// Just after the events are enabled. `command` is the pid of the one that was launched, if any.
void waiting_threads_begin(struct waiting_threads *threads, const struct target *target,
			   pid_t command);
uint64_t waiting_threads_poll(struct waiting_threads *threads, uint64_t now); // Returns when next.
void waiting_threads_finish(struct waiting_threads *threads); // Before any other producer closes.
void waiting_threads_note_gaps(const struct waiting_threads *threads,
			       const struct diagnostics *diagnostics);
