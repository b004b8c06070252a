// record/sources/ptrace/tracer.h: answers each stop of a traced thread. A timer's signal becomes a
// sample; everything else is passed on so that the program behaves as it would alone.
//
// All of it must run on one thread. When that thread ends, the kernel lets every tracee go, without
// waking those that sleep.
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

// The command, which is still held, or else the target's threads.
MUST_USE struct error *tracer_seize(struct tracer *tracer);
bool tracer_serve(struct tracer *tracer); // The stops that are due. True if there may be more.
// Looks for threads that run but give no samples, because they block even the timers' signal.
void tracer_find_silent(struct tracer *tracer);
void tracer_leave(struct tracer *tracer); // Removes the timers.
