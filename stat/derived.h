// stat/derived.h: the figure that stands beside a count, such as instructions per cycle.
#pragma once

#include "events/event.h"

struct derived {
	double value;
	const char *unit; // NULL if there is no figure, as when an input was not counted.
	int decimals;
	bool is_percentage;
};

// `values` has each event's count in one aggregate, or NAN. `elapsed` is in nanoseconds.
struct derived derive(const event_list *events, const double *values, size_t index, double elapsed);
