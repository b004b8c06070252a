// record/sources/ptrace/weights.h: how much CPU time each of a thread's samples stands for.
//
// Ticks alone would be fair if threads ran at random times. But on a busy machine a thread tends to
// start just after one, and may give way before the next. So the exact CPU time corrects them.
#pragma once

#include "record/sources/ptrace/rate_limit.h"
#include "record/sources/ptrace/tracees.h"

// For a stopped thread whose timer has counted `ticked` since its last sample.
uint64_t weigh_sample(struct tracee *tracee, uint64_t ticked, uint64_t cpu_time);
// For one that has ended. Returns the time that no sample will stand for, and so has no stack.
uint64_t weigh_end(const struct tracee *tracee, uint64_t cpu_time,
		   const struct rate_limit *rate_limit);
