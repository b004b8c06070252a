// record/sources/ptrace/signals.h: what a stopped thread would do with a signal, and what is
// pending for it.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

bool signal_is_ignored(pid_t tid, int number);
bool signal_is_pending(pid_t tid, int number); // For this thread alone, and not blocked.
// A signal for its whole process that it neither blocks nor handles.
bool ignored_signal_is_pending(pid_t tid);
bool any_signal_is_pending(pid_t tid);
