// profile/wait_lengths.h: how long single waits were. It needs a query with `keep_waits`, and a
// view with VIEW_STACKS.
#pragma once

#include "profile/histogram.h"

struct single_wait {
	const struct view_bucket *bucket;
	uint64_t time, length;
	uint32_t stands_for;
};

typedef VECTOR(struct single_wait) single_wait_list;

// Fills an empty list with an event's waits that pass the filters, in no order.
void waits_of_event(const struct view *view, uint32_t event, single_wait_list *out);

struct wait_lengths {
	uint64_t count, median, p99, longest;
	bool is_estimate; // Some of the waits stand for others.
};

// Returns an array with an item for each of `histogram->rows`, of its own waits.
struct wait_lengths *wait_lengths_by_row(const struct histogram *histogram);
