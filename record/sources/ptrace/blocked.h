// record/sources/ptrace/blocked.h: samples time off the CPU by polling /proc for blocked threads,
// without stopping them. A poll that finds a thread blocked counts the time since the poll before.
#pragma once

#include "record/sources/ptrace/tracees.h"

// `event` is the index of off-cpu among the run's.
void blocked_poll(struct tracees *tracees, uint32_t event, uint64_t previous_poll, uint64_t now);
