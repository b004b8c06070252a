// stat/system/gauge.h: one number that the kernel keeps, in a perf event or in a file.
#pragma once

#include "stat/totals.h"

enum gauge_kind {
	GAUGE_EVENT,
	GAUGE_LEVEL_EVENT,
	GAUGE_RISING_FILE,
	GAUGE_LEVEL_FILE,
	GAUGE_CONSTANT, // Always its weight.
};

struct gauge {
	enum gauge_kind kind;
	double weight; // What one count is worth.
	int fd; // Of an event. Negative if it could not be opened.
	char *path;
	long range; // Where a rising file wraps, or 0.

	struct counter_reading reading; // An event's last.
	long number; // A file's last. Negative if it held none.
	double pending; // What a file has risen by since the last gauge_take.
	bool has_taken_turns; // With other events, so that its values are estimates.
};

// A file that wraps needs this more often than it wraps.
void gauge_poll(struct gauge *gauge);
// A level, or the rise in the `elapsed` nanoseconds since the last call. NAN if it is not known.
double gauge_take(struct gauge *gauge, uint64_t elapsed);
void gauge_deinit(struct gauge *gauge);
