// record/sources/ptrace/pace.h: chooses the timers' interval, and lengthens it when sampling costs
// the program too much: one tracer serves all threads, and each waits while it is served.
#pragma once

#include "base/notes.h"
#include "record/settings.h"

struct pace {
	uint64_t tick, interval;
	uint64_t window_start, busy, sampled;
	unsigned costly_windows;
};

void pace_init(struct pace *pace, const struct record_settings *settings);
uint64_t pace_frequency(const struct pace *pace); // For a thread that runs all the time.

// A sample that stands for `period` kept the tracer busy from `start` to `end`.
void pace_count(struct pace *pace, uint64_t period, uint64_t start, uint64_t end,
		const struct notes *notes);
