#include "record/sources/ptrace/stops.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

enum {
	CALL_STOP = SIGTRAP | 0x80
};

// It looks before it takes, as a thread's figures go with it.
static bool wait_for_any(int options, struct stop *out)
{
	siginfo_t next = { 0 };

	if (TEMP_FAILURE_RETRY(waitid(P_ALL, 0, &next, options | WEXITED | WNOWAIT | __WALL)) ||
	    !next.si_pid)
		return false;
	AUTO(free)
	char *figures =
		next.si_code == CLD_TRAPPED ? NULL : mem_printf("/proc/%d/schedstat", next.si_pid);

	out->cpu_time = figures ? file_read_number(figures, 0) : 0;
	// What it has seen may be gone again, if the thread is killed just then.
	out->tid = wait4(next.si_pid, &out->status, WNOHANG | __WALL, &out->usage);
	return out->tid > 0 || wait_for_any(options, out);
}

bool stops_poll(struct stops *stops, struct stop *out)
{
	if (stops->next == stops->backlog.count) {
		stops->next = stops->backlog.count = 0;
		return wait_for_any(WNOHANG, out);
	}
	*out = stops->backlog.items[stops->next++];
	return true;
}

// Not for that thread alone: a main thread's end is reported only after all the others'.
bool stops_await_call(struct stops *stops, pid_t tid)
{
	for (struct stop stop; wait_for_any(0, &stop);) {
		if (stop.tid == tid && WIFSTOPPED(stop.status) &&
		    WSTOPSIG(stop.status) == CALL_STOP)
			return true;
		vector_push(&stops->backlog, stop);
		if (stop.tid == tid)
			break;
	}
	return false;
}

void stops_deinit(struct stops *stops)
{
	vector_free(&stops->backlog);
}
