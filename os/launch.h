// os/launch.h: runs a command as a shell would, but holds it before its exec so that events
// can be opened on it. The command keeps the terminal, signal state and limits that hwprof had.
#pragma once

#include <signal.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "base/error.h"

// What hwprof inherited, and changes for itself only.
struct inherited_state {
	sigset_t mask;
	struct sigaction on_child;
	struct rlimit descriptors;
};

// From here on, signals that would end hwprof wait for launch_wait, and a failed write is only an
// error. Call it before starting any thread.
void launch_take_over_signals(struct inherited_state *out);

struct launch_result {
	int exit_code, signal;
	uint64_t user_time, system_time;
};

// All zeros stands for no command.
struct launch {
	const char *name;
	pid_t pid; // 0 once it has been waited for.
	int socket; // To the held child, which answers with an errno if its exec fails.
	uint64_t start;
	struct launch_result result;
	bool is_reaped_elsewhere; // Then launch_note_end must be told of its end.
	bool was_interrupted; // hwprof itself was asked to stop.
};

#define NO_DEADLINE UINT64_MAX

MUST_USE struct error *launch_prepare(char *const *argv, const struct inherited_state *inherited,
				      bool output_to_stderr, struct launch *out);
// If the command cannot start, its exit code is the shell's 126 or 127.
MUST_USE struct error *launch_release(struct launch *launch);
// Its two halves.
void launch_let_go(struct launch *launch);
MUST_USE struct error *launch_await_exec(struct launch *launch);
// Waits for one signal at most, passing it on if only hwprof got it. Notes the command's end.
void launch_wait(struct launch *launch, uint64_t deadline);
void launch_note_end(struct launch *launch, int status, const struct rusage *usage);
// Waits for its end. A command that is still held never runs.
void launch_deinit(struct launch *launch);

// A tracer must not stop at Ctrl-Z before it has passed that on. So it defers its own stop, and
// takes it, if it was asked to, once the command has stopped.
void launch_defer_stops(bool defers);
void launch_stop_with_command(void);

static inline int launch_status(const struct launch_result *result)
{
	return result->signal ? 128 + result->signal : result->exit_code;
}
