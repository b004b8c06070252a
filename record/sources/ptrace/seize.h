// record/sources/ptrace/seize.h: attaches to a command or a target, or explains why that is
// refused.
#pragma once

#include "record/sources/ptrace/tracees.h"

MUST_USE struct error *seize_command(pid_t pid);
// Each thread will stop once, to be given its timer.
MUST_USE struct error *seize_target(const struct target *target, struct tracees *tracees);

void tracee_interrupt(struct tracee *tracee);
