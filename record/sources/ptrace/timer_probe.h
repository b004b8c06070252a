// record/sources/ptrace/timer_probe.h: finds out whether CPU timers can disturb a program on this
// kernel.
#pragma once

#include <stdbool.h>

// Older kernels raise a CPU timer's signal in the middle of a system call, which cuts a long read
// short. This tests for that on the calling thread, for three ticks. False if it happens, or if it
// cannot be tested.
bool timer_probe_passes(void);
