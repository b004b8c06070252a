// record/sources/ptrace/tracer.h: samples threads through ptrace, and feeds a queue's producer.
//
// A traced thread stands still until its tracer has served it. So the tracing (tracing.h) is done
// by a helper process in a session of its own, which goes on while the recorder is suspended, and
// lets the program go in good order if the recorder is killed.
//
// The helper is a child of the recorder, and no ancestor of the program. So under Yama a process
// must allow it first, with prctl(PR_SET_PTRACER, the recorder's pid).
#pragma once

#include "record/queue.h"
#include "record/settings.h"

// The tracer borrows everything in it.
struct tracer_setup {
	const struct record_settings *settings;
	struct producer *producer; // The tracer keeps its watermark moving, and closes it.
};

struct tracer;

// It forks, so call it before starting threads. Closes the producer if it fails.
MUST_USE struct error *tracer_start(const struct tracer_setup *setup, struct tracer **out);
// Removes the timers, lets every thread go, and closes the producer. Accepts NULL.
void tracer_stop(struct tracer *tracer);

// Any thread may make the calls below. Each returns once it has taken effect.

void tracer_enable(struct tracer *tracer); // No sample is reported before this.
MUST_USE struct error *tracer_attach(struct tracer *tracer); // To the settings' target.
// Takes on a thread that is about to call exec. The tracer reports that exec and all that follows,
// children included. It counts the thread's CPU time from now on. If the thread starts a process
// instead, as posix_spawn does, the tracer takes on that one and lets the thread go.
MUST_USE struct error *tracer_adopt(struct tracer *tracer, pid_t tid);
// Lets that thread go, if its exec has failed. A call in which it waits may fail with EINTR.
void tracer_cancel_adoption(struct tracer *tracer, pid_t tid);
