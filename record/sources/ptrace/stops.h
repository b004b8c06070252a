// record/sources/ptrace/stops.h: waits for traced threads to stop or end. While it waits for one
// thread, it keeps what the others report in a backlog.
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "base/vector.h"

enum {
	SYSCALL_STOP = SIGTRAP | 0x80
};

// A thread has stopped or ended.
struct tracee_stop {
	pid_t tid;
	int signal, event; // Of a stop.
	bool has_ended;
	uint64_t cpu_time; // Its exact CPU time, if it has ended.
	bool is_reaped;
};

struct stops {
	int announcements; // A signalfd for SIGCHLD, which the caller must block.
	VECTOR(struct tracee_stop) backlog;
	size_t next;
};

void stops_init(struct stops *stops);

// False if there is none now. A stop is reported until the thread is resumed, and an end until
// stops_reap.
bool stops_poll(struct stops *stops, struct tracee_stop *out);
void stops_reap(const struct tracee_stop *end); // This is what tells the parent.
// Returns when there may be a new stop, at the deadline, or with true if `fd` can be read. That may
// be -1.
bool stops_sleep(const struct stops *stops, int fd, uint64_t deadline);
// Waits for the thread's next stop. True if that is at a system call; any other is left for later.
bool stops_await_call(struct stops *stops, pid_t tid);
// The same, for the stop that PTRACE_INTERRUPT causes.
bool stops_await_interrupt(struct stops *stops, pid_t tid);
