// record/sources/ptrace/stops.h: waits for traced threads to stop or end. While it waits for one
// thread, it keeps what the others report in a backlog.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "base/vector.h"

// A thread has stopped or ended.
struct tracee_stop {
	pid_t tid;
	int status;
	struct rusage usage;
	uint64_t cpu_time; // Its exact CPU time, if it has ended.
};

// All zeros to begin with.
struct stops {
	VECTOR(struct tracee_stop) backlog;
	size_t next;
};

bool stops_poll(struct stops *stops, struct tracee_stop *out); // False if there is none now.
// Waits for the thread's next stop. True if that is at a system call; any other is left for later.
bool stops_await_call(struct stops *stops, pid_t tid);
// Makes room for what that many threads can report, so that stops_await_call need not allocate.
void stops_reserve(struct stops *stops, size_t thread_count);
void stops_deinit(struct stops *stops);
