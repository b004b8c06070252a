// os/task_clock.h: the CPU time of a command with all its descendants.
//
// wait4 gives only the time of processes that were waited for, which leaves out orphans and the
// children of a process that ignores SIGCHLD. An inherited task-clock counter sees them all, but
// cannot tell user time from system time.
#pragma once

#include <sys/types.h>

#include "format/rows.h"

struct task_clock {
	int fd; // -1 if perf events are refused.
	uint64_t stolen_before;
};

// Counts from the command's next exec.
struct task_clock task_clock_open(pid_t command);
// If the user and system time in *end leave out processes, replaces them with the total.
void task_clock_correct(const struct task_clock *clock, struct trace_end *end);
void task_clock_close(struct task_clock *clock);
