// record/sources/ptrace/timer_probe.h: finds out whether CPU timers can disturb a program on this
// kernel.
#pragma once

#include <stdbool.h>

// Older kernels raise the signal in the middle of a system call, which cuts a long read short.
// Tries that on this thread, for three ticks. False also if it cannot be tried.
bool timer_probe_passes(void);
