#include "record/sources/ptrace/stops.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

enum {
	CALL_STOP = SIGTRAP | 0x80,
	// A thread that is not resumed can stop once and end once, and so can one that it starts.
	STOPS_PER_THREAD = 4,
	SPARE_STOPS = 256, // For new threads that the tracer has not seen yet.
};

// Allocates nothing, because it runs during remote system calls.
static uint64_t read_cpu_time(pid_t tid)
{
	char path[32], text[32] = "";

	snprintf(path, sizeof(path), "/proc/%d/schedstat", tid);
	SCOPED(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 ? strtoull(text, NULL, 10) : 0;
}

// Peeks at the event before it takes it, because reaping a thread removes its files from /proc.
static bool wait_for_any(int options, struct tracee_stop *out)
{
	siginfo_t next = { 0 };

	if (TEMP_FAILURE_RETRY(waitid(P_ALL, 0, &next, options | WEXITED | WNOWAIT | __WALL)) ||
	    !next.si_pid)
		return false;
	out->cpu_time = next.si_code == CLD_TRAPPED ? 0 : read_cpu_time(next.si_pid);
	// The event may be gone again, if the thread is killed just then.
	out->tid = wait4(next.si_pid, &out->status, WNOHANG | __WALL, &out->usage);
	return out->tid > 0 || wait_for_any(options, out);
}

bool stops_poll(struct stops *stops, struct tracee_stop *out)
{
	if (stops->next == stops->backlog.count) {
		stops->next = stops->backlog.count = 0;
		return wait_for_any(WNOHANG, out);
	}
	*out = stops->backlog.items[stops->next++];
	return true;
}

// Waits for all threads, because a main thread's end is reported only after all others are reaped.
bool stops_await_call(struct stops *stops, pid_t tid)
{
	for (struct tracee_stop stop; wait_for_any(0, &stop);) {
		if (stop.tid == tid && WIFSTOPPED(stop.status) &&
		    WSTOPSIG(stop.status) == CALL_STOP)
			return true;
		vector_push(&stops->backlog, stop);
		if (stop.tid == tid)
			break;
	}
	return false;
}

void stops_reserve(struct stops *stops, size_t thread_count)
{
	vector_reserve(&stops->backlog,
		       stops->backlog.count + thread_count * STOPS_PER_THREAD + SPARE_STOPS);
}

void stops_deinit(struct stops *stops)
{
	vector_free(&stops->backlog);
}
