// preload/weights.h: which signals of a thread become samples, and how much time each stands for.
//
// With its timer alone, each does, and stands for the time since the last. Where the recorder gives
// the thread a perf clock (record/sources/preload/perf_clocks.h), that samples the user code, and
// the timer only the time in the kernel.
#pragma once

#include "preload/library.h"

// Each takes the CPU time since the last call of any, and gives 0 if there is to be no sample.
uint64_t weigh_tick(struct sample_weights *weights, uint64_t cpu_time);
uint64_t weigh_perf_clock(struct sample_weights *weights, uint64_t cpu_time);
uint64_t weigh_rest(struct sample_weights *weights, uint64_t cpu_time); // All that is unreported.
