// record/sources/ptrace/tracing.h: samples threads through ptrace, without perf_event_open.
//
// Each thread is made to create a timer on its own CPU clock (timers.h, remote_syscall.h). When the
// timer fires, its signal stops the thread, as any signal stops a traced one. The tracer copies the
// registers and the stack, checks /proc for new mappings (tracees.h), and resumes the thread
// without the signal.
//
// Every other stop is passed on, so that the program behaves as it would alone: signals are
// delivered, job control works, and a call that tracing has cut short is finished (unfinished.h).
// A new thread gets its timer at its first stop, and so does a new program after exec. One that was
// running before is stopped for that when it is seen to run (watch.h). At the end, the tracer makes
// each process delete its timers.
//
// All of it must run on one thread.
#pragma once

#include "record/sources/ptrace/rate_limit.h"
#include "record/sources/ptrace/slowdown.h"
#include "record/sources/ptrace/timers.h"

// A thread that is traced only so that its exec is seen.
struct adoption {
	pid_t tid;
	uint64_t cpu_time;
	bool is_cancelled;
};

struct tracing {
	const struct record_settings *settings;
	struct stops stops;
	struct tracees tracees;
	VECTOR(struct adoption) adoptions;
	struct timers timers;
	struct rate_limit rate_limit;
	struct slowdown slowdown;
	struct stack_reader stacks;
	uint64_t next_silence_check;
	bool is_sampling, is_leaving;
};

void tracing_init(struct tracing *tracing, const struct record_settings *settings,
		  struct producer *producer);

MUST_USE struct error *tracing_adopt(struct tracing *tracing, pid_t tid);
void tracing_cancel_adoption(struct tracing *tracing, pid_t tid);

bool tracing_serve(struct tracing *tracing); // Handles pending stops. True if there may be more.
// Reports the CPU time since the thread's last sample, if no other sample will stand for it.
void tracing_count_rest(struct tracing *tracing, struct tracee *tracee, uint64_t cpu_time);
