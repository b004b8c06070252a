// stat/results.h: the totals of several runs, averaged and ready to be shown.
#pragma once

#include "stat/aggregation.h"
#include "stat/plan.h"
#include "stat/totals.h"

// One event in one aggregate.
struct result {
	struct average value;
	uint64_t enabled, running; // Summed over the runs.
	unsigned counters; // 0 if the event has none in this aggregate.
};

// Set the plan and the aggregation, and leave the rest zero.
struct results {
	const struct count_plan *plan;
	const struct aggregation *aggregation;
	size_t aggregate_count;
	VECTOR(struct result) counts;
	VECTOR(struct average) metrics;
	struct average elapsed; // In nanoseconds.
};

void results_add(struct results *results, const struct totals *totals); // Each of the same shape.
void results_deinit(struct results *results);

static inline const struct result *results_at(const struct results *results, size_t aggregate,
					      size_t event)
{
	return &results->counts.items[aggregate * results->plan->events.count + event];
}

static inline const struct average *results_metric(const struct results *results, size_t aggregate,
						   size_t metric)
{
	return &results->metrics.items[aggregate * results->plan->metrics.count + metric];
}

// The group's verdict on the mean counts, in plain words, or NULL.
const char *results_verdict(const struct results *results, size_t aggregate,
			    const struct planned_group *group);
