// stat/line.h: one line of `stat`, in each of perf's three layouts.
#pragma once

#include "stat/derived.h"
#include "stat/settings.h"

struct stat_line {
	uint64_t time; // Of an interval's end, or 0.
	const char *aggregate;
	unsigned cpu_count; // In a core or a socket.

	const char *event, *unit; // A line with no event has only its figure.
	double value;
	const char *absence; // Printed instead of a value that is not known, or NULL.
	int decimals;
	bool has_spread;
	double spread, running_share; // Percentages.
	uint64_t running;

	struct derived figure;
};

void line_print(const struct stat_line *line, const struct layout *layout);
void line_print_interval_titles(const struct layout *layout);
