// stat/totals.h: turns counter readings into the count of each event in each aggregate. Only
// arithmetic: it makes no system call.
#pragma once

#include "events/event.h"

// As the kernel gives it. A counter that shares the hardware runs for part of its enabled time.
struct counter_reading {
	uint64_t value, enabled, running;
};

// The sum of any number of readings. All zeros is the sum of none.
struct count {
	double sum; // Of the readings that ran, each scaled to its own enabled time.
	uint64_t enabled, running;
	uint64_t unseen; // The enabled time of the readings that never ran.
	unsigned readings, readings_that_ran;
};

struct counter_reading counter_reading_since(struct counter_reading now,
					     struct counter_reading earlier,
					     const struct event *event);
void count_add(struct count *count, struct counter_reading reading);
// In the event's unit, or NAN if nothing was counted. Levels are averaged.
double count_value(const struct count *count, const struct event *event);

// One run, or one interval.
struct totals {
	size_t aggregate_count, event_count;
	struct count *counts;
	uint64_t elapsed;
};

struct totals totals_create(size_t aggregate_count, size_t event_count, uint64_t elapsed);
void totals_deinit(struct totals *totals);

static inline struct count *totals_at(const struct totals *totals, size_t aggregate, size_t event)
{
	return &totals->counts[aggregate * totals->event_count + event];
}

// A quantity over repeated runs. All zeros is no runs; one NAN makes the mean NAN.
struct average {
	double mean, squares;
	unsigned runs;
};

void average_add(struct average *average, double value);
double average_error(const struct average *average); // The standard error of the mean.
double average_spread(const struct average *average); // That, as a percentage of the mean.
