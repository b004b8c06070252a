// record/sources/ptrace/tracer.h: samples threads through ptrace, without perf_event_open.
//
// Each thread is made to create a timer on its own CPU clock (timers.h, remote_syscall.h). When the
// timer fires, its signal stops the thread, as any signal stops a traced one. The tracer reads the
// registers, checks /proc for new mappings (tracees.h), and calls the pipeline, which reads the
// stack from the stopped thread. It then resumes the thread and discards the signal.
//
// Every other stop is passed on, so that the program behaves as it would alone: signals are
// delivered, and job control works. A new thread gets its timer at its first stop, and so does a
// new program after exec. At the end, the tracer makes each process delete its timers.
//
// All of it must run on one thread. When that thread ends, the kernel detaches every tracee,
// without waking those that sleep.
#pragma once

#include "os/launch.h"
#include "record/sources/ptrace/rate_limit.h"
#include "record/sources/ptrace/timers.h"

struct tracer {
	const struct record_settings *settings;
	const struct diagnostics *diagnostics;
	struct launch *launch;
	struct stops stops;
	struct tracees tracees;
	struct timers timers;
	struct rate_limit rate_limit;

	bool has_started; // The command has made its exec, or there is none to trace.
	bool is_sampling, is_leaving;
	bool has_warned_of_privileges, has_warned_of_silence;
};

MUST_USE struct error *tracer_init(struct tracer *tracer, const struct record_settings *settings,
				   struct pipeline *pipeline, struct launch *launch);
void tracer_deinit(struct tracer *tracer);

// Attaches to the command, which is still held, or else to the target's threads.
MUST_USE struct error *tracer_seize(struct tracer *tracer);
bool tracer_serve(struct tracer *tracer); // Handles pending stops. True if there may be more.
// Finds threads that run but give no samples because they block the timers' signal, and unblocks
// it.
void tracer_find_silent(struct tracer *tracer);
void tracer_leave(struct tracer *tracer); // Removes the timers.
