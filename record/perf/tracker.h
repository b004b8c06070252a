// record/perf/tracker.h: handles the records that describe processes. It runs on a thread of its
// own, so that it can open a short-lived process's files while they are still there.
#pragma once

#include "record/perf/ring_set.h"
#include "record/queue.h"

struct awaited_arguments {
	uint32_t pid;
	uint64_t give_up_at;
};

struct tracker {
	struct feed *feed;
	struct perf_event_attr attr;
	bool keeps_arguments;
	uint64_t lost;
	VECTOR(struct awaited_arguments) awaited;
};

// Fills in `attr`, the event that yields those records, and returns their handler.
struct drain_handler tracker_init(struct tracker *tracker, struct feed *feed, bool keeps_arguments);
void tracker_deinit(struct tracker *tracker);

// A record takes its time stamp a moment before it appears in the ring.
static inline uint64_t settled_time(uint64_t pass_start)
{
	return pass_start - 5000000;
}
