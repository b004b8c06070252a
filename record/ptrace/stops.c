#include "record/ptrace/stops.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	CALL_STOP = SIGTRAP | 0x80
};

static bool wait_for_any(int options, struct stop *out)
{
	out->tid = TEMP_FAILURE_RETRY(wait4(-1, &out->status, options | __WALL, &out->usage));
	return out->tid > 0;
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
