// record/sources/ptrace/rate_limit.h: chooses the timers' interval, and lengthens it when sampling
// costs the program too much: one tracer serves all threads, and each waits while it is served.
#pragma once

#include "base/diagnostics.h"
#include "record/settings.h"

struct rate_limit {
	uint64_t tick, interval;
	uint64_t window_start, busy, sampled;
	unsigned costly_windows;
};

void rate_limit_init(struct rate_limit *limit, const struct record_settings *settings);
// For a thread that runs all the time.
uint64_t rate_limit_frequency(const struct rate_limit *limit);

// A sample that stands for `period` kept the tracer busy from `start` to `end`.
void rate_limit_count(struct rate_limit *limit, uint64_t period, uint64_t start, uint64_t end,
		      const struct diagnostics *diagnostics);
