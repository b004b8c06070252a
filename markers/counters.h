// markers/counters.h: the calling thread's own counters for the events that `stat -m` asks for.
#pragma once

#include "markers/shared_region.h"

struct counter_group {
	size_t first, size; // Among the events.
};

struct thread_counters {
	struct {
		int fd, error;
		uint64_t id; // The kernel's event id, to check that the descriptor is still ours.
	} events[SHARED_REGION_MAX_EVENTS];
	struct counter_group groups[SHARED_REGION_MAX_EVENTS];
	size_t event_count, group_count;
};

// `out` must be all zeros. An event that does not open has its errno in every reading.
void thread_counters_open(const struct shared_region_event *events, size_t count,
			  struct thread_counters *out);
void thread_counters_read(const struct thread_counters *counters, struct shared_region_count *out);
void thread_counters_close(const struct thread_counters *counters);
