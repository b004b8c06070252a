// record/sources/perf/kernel_clock.h: the clock that stamps records unless their event chooses
// another.
#pragma once

#include <stdint.h>

// It starts at boot, but drifts from every clock that clock_gettime reads. 0 without perf events.
uint64_t kernel_clock_ns(void);
