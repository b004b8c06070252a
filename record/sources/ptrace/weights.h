// record/sources/ptrace/weights.h: how much CPU time each of a thread's samples stands for.
//
// Counting ticks would be unbiased if threads ran at random times. But on a busy machine a thread
// tends to start just after a tick, and may yield before the next. So a sample's weight is the
// thread's exact CPU time since its last one. A very short thread may get too much that way, or no
// sample at all. Its process keeps the difference as a balance, which corrects the first samples of
// its later threads.
#pragma once

#include "record/sources/ptrace/rate_limit.h"
#include "record/sources/ptrace/tracees.h"

// For a stopped thread whose timer has counted `ticked` since its last sample.
uint64_t weigh_sample(struct tracee *tracee, uint64_t ticked, uint64_t cpu_time);
// For a thread that has ended. Returns the CPU time that no sample covers, which has no stack.
uint64_t weigh_end(const struct tracee *tracee, uint64_t cpu_time, const struct rate_limit *limit);
