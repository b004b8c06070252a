#include "record/sources/ptrace/stops.h"

#include <poll.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/sources/ptrace/thread_files.h"

void stops_init(struct stops *stops)
{
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	*stops = (struct stops){ .announcements = signalfd(-1, &child, SFD_NONBLOCK) };
}

// Leaves the event in place. Taking an end would remove the thread's files from /proc, and taking a
// stop would lose its signal if the tracer were killed.
static bool peek(int options, struct tracee_stop *out)
{
	siginfo_t next = { 0 };

	if (waitid(P_ALL, 0, &next, options | WEXITED | WNOWAIT | __WALL) || !next.si_pid)
		return false;
	*out = (struct tracee_stop){ .tid = next.si_pid, .has_ended = next.si_code != CLD_TRAPPED };
	if (out->has_ended) {
		out->cpu_time = thread_cpu_time(out->tid);
	} else {
		out->signal = next.si_status & 0xff;
		out->event = next.si_status >> 8;
	}
	return true;
}

bool stops_poll(struct stops *stops, struct tracee_stop *out)
{
	if (stops->next == stops->backlog.count) {
		stops->next = stops->backlog.count = 0;
		return peek(WNOHANG, out);
	}
	*out = stops->backlog.items[stops->next++];
	return true;
}

void stops_reap(const struct tracee_stop *end)
{
	if (!end->is_reaped)
		waitpid(end->tid, NULL, WNOHANG | __WALL);
}

bool stops_sleep(const struct stops *stops, int fd, uint64_t deadline)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	struct timespec timeout = timespec_of(deadline > now ? deadline - now : 0);
	struct pollfd sources[] = { { fd, POLLIN, 0 }, { stops->announcements, POLLIN, 0 } };
	struct signalfd_siginfo announcement;

	ppoll(sources, ARRAY_SIZE(sources), &timeout, NULL);
	if (sources[1].revents)
		(void)!read(stops->announcements, &announcement, sizeof(announcement));
	return sources[0].revents;
}

// Waits for all threads, because a main thread's end is reported only after all others are reaped.
static bool await_stop(struct stops *stops, pid_t tid, int signal, int event)
{
	for (struct tracee_stop stop; peek(0, &stop);) {
		siginfo_t taken = { 0 };

		if (stop.tid == tid && stop.signal == signal && stop.event == event)
			return true;
		// A stop may be gone again, if the thread is killed just then.
		waitid(P_PID, stop.tid, &taken,
		       (stop.has_ended ? WEXITED : WSTOPPED) | WNOHANG | __WALL);
		if (!taken.si_pid)
			continue;
		stop.is_reaped = true;
		vector_push(&stops->backlog, stop);
		if (stop.tid == tid)
			break;
	}
	return false;
}

bool stops_await_call(struct stops *stops, pid_t tid)
{
	return await_stop(stops, tid, SYSCALL_STOP, 0);
}

bool stops_await_interrupt(struct stops *stops, pid_t tid)
{
	return await_stop(stops, tid, SIGTRAP, PTRACE_EVENT_STOP);
}
