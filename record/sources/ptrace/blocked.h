// record/sources/ptrace/blocked.h: samples time off the CPU by looking at blocked threads, which it
// does not stop. Each look that finds a thread blocked stands for the time since the look before.
#pragma once

#include "record/sources/ptrace/tracees.h"

// `event` is the index of off-cpu among the run's.
void blocked_poll(struct tracees *tracees, uint32_t event, uint64_t previous_poll, uint64_t now);
