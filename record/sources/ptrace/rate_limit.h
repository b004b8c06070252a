// record/sources/ptrace/rate_limit.h: chooses the timers' interval. It is longer for as long as
// sampling costs the program too much: one tracer serves all threads, and each waits to be served.
#pragma once

#include "base/diagnostics.h"
#include "record/settings.h"

struct rate_limit {
	uint64_t tick, wanted_interval, interval;
	uint64_t window_start, cost, samples, sampled_time;
	unsigned costly_windows;
	bool has_warned;
};

void rate_limit_init(struct rate_limit *limit, const struct record_settings *settings);
// Both are for a thread that runs all the time.
uint64_t rate_limit_period(const struct rate_limit *limit);
uint64_t rate_limit_frequency(const struct rate_limit *limit);

// A sample that stands for `weight` took the tracer `cost` of CPU time.
void rate_limit_count(struct rate_limit *limit, uint64_t weight, uint64_t cost, uint64_t now,
		      const struct diagnostics *diagnostics);
