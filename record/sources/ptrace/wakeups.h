// record/sources/ptrace/wakeups.h: keeps an ignored signal with the thread that it has woken.
//
// For a signal to a process, the kernel wakes one thread, but any thread may take it, and one that
// is leaving a stop does. The woken thread would then return EINTR without a stop of its own, and
// so without a chance to hide that (unfinished.h).
#pragma once

#include "record/sources/ptrace/tracees.h"

// Before a thread is resumed: waits briefly for another to take such a signal.
void wakeups_leave_signal(const struct tracee *tracee);

// For a thread that has stopped with a signal: whether it took it on its way out of a sample.
bool wakeups_may_have_taken_signal(struct tracees *tracees, const struct tracee *tracee);
// Stops the thread that was woken for it, or warns if that has already run.
void wakeups_catch_woken(struct tracees *tracees, const struct traced_process *process);
