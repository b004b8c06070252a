// os/launch.h: runs a command as a shell would, but holds it before its exec so that events
// can be opened on it. The command keeps the terminal, signal state and limits that hwprof had.
#pragma once

#include <signal.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "base/error.h"

// The state that hwprof started with. It changes these, and restores them for the command.
struct inherited_state {
	sigset_t mask;
	struct sigaction on_child;
	struct rlimit descriptors;

	// A sampler may set these for the command.
	char *const *environment; // NULL for hwprof's own.
	bool allows_tracing; // By a child of hwprof, which Yama would forbid.
};

// Blocks the signals that would end hwprof, so that launch_wait receives them, and so that a broken
// pipe is only a write error. Call it before starting any thread.
void launch_take_over_signals(struct inherited_state *out);

struct launch_result {
	int exit_code, signal;
	uint64_t user_time, system_time;
	uint64_t peak_memory, page_faults, preemptions; // With those of the children it waited for.
};

// All zeros stands for no command.
struct launch {
	const char *name;
	pid_t pid; // 0 once it has been waited for.
	int socket; // To the held child, which answers with an errno if its exec fails.
	uint64_t start;
	struct launch_result result;
	bool was_interrupted; // hwprof itself was asked to stop.
};

#define NO_DEADLINE UINT64_MAX

MUST_USE struct error *launch_prepare(char *const *argv, const struct inherited_state *inherited,
				      bool output_to_stderr, struct launch *out);
// If the command cannot start, its exit code is the shell's 126 or 127.
MUST_USE struct error *launch_release(struct launch *launch);
// Waits for one signal, or until the deadline. SIGCHLD makes it reap the command, and SIGIO
// only wakes it. Any other is forwarded to the command, unless the terminal has sent it there too.
void launch_wait(struct launch *launch, uint64_t deadline);
// Waits for the command to end. One that was never released exits without running.
void launch_deinit(struct launch *launch);

static inline int launch_status(const struct launch_result *result)
{
	return result->signal ? 128 + result->signal : result->exit_code;
}

// Adds SIGHUP to a set that is about to be blocked, unless it is ignored, as under nohup: a blocked
// signal would arrive all the same.
void signals_add_hangup(sigset_t *set);
