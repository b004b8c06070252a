// profile/cpu_load.h: how many CPUs a run kept busy from moment to moment.
#pragma once

#include "base/vector.h"

// All zeros is an empty one. Its intervals get longer as the run does, which bounds its memory.
struct cpu_load {
	unsigned doublings; // Of the shortest interval.
	VECTOR(uint64_t) busy; // Nanoseconds of CPU time in each.
};

// A sample stands for the CPU time that ended when it was taken. Times count from the run's start.
void cpu_load_add(struct cpu_load *load, uint64_t end, uint64_t cpu_time);
// The part of `elapsed` in which, out of `cpus` CPUs, less than half of one was free.
uint64_t cpu_load_time_saturated(const struct cpu_load *load, double cpus, uint64_t elapsed);
