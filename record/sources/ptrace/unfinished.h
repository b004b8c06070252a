// record/sources/ptrace/unfinished.h: finishes a system call that was cut short only because the
// thread is traced.
//
// The kernel wakes a traced thread even for a signal that it ignores, and so does a stop that the
// tracer asks for. Most calls are then restarted by the kernel. The others return EINTR, or only a
// part of their data. For those, the thread makes a second call in the stub (stub.h), for the rest
// of the data or of the timeout, and the program gets the sum as the result of its own call.
//
// At every stop the thread is first taken back to its own call, as if that had just been
// interrupted. So a signal that the program handles has the effect that it would have untraced.
#pragma once

#include "record/sources/ptrace/timers.h"

// All need the thread stopped.

// Whether it is returning from a call that may have been cut short. This is cheap.
bool unfinished_is_possible(const struct tracee *tracee);
// Sets tracee->unfinished if so. Call it only if the program would not have been interrupted.
void unfinished_begin(struct timers *timers, struct tracee *tracee);
// True if this stop is only the entry to the second call. Otherwise the thread is back at its own
// call, and tracee->unfinished is NULL if nothing is left to do.
bool unfinished_take_back(struct tracee *tracee, const struct tracee_stop *stop);
// Sets it to make the second call. If true, it must be resumed with PTRACE_SYSCALL.
bool unfinished_load(struct tracees *tracees, struct tracee *tracee);
void unfinished_drop(struct tracee *tracee);

// When the tracer must interrupt the second call, which knows no shorter timeout; or UINT64_MAX.
uint64_t unfinished_deadline(const struct tracee *tracee);

void unfinished_warn_of_cut(struct tracees *tracees, const struct tracee *tracee, long number);
void unfinished_warn_of_lateness(struct tracees *tracees, const struct tracee *tracee,
				 const char *cause);
