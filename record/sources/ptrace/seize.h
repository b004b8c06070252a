// record/sources/ptrace/seize.h: attaches to a command or a target, or explains why that is
// refused.
#pragma once

#include "record/sources/ptrace/tracees.h"

MUST_USE struct error *seize_before_exec(const struct target *target, pid_t tid);
// It neither stops nor wakes a thread.
MUST_USE struct error *seize_target(const struct target *target, struct tracees *tracees);
