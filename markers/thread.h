// markers/thread.h: what one thread of the program keeps to itself: its counters and its regions.
#pragma once

#include <sys/types.h>

#include "markers/counters.h"

struct region {
	struct shared_region_totals *totals;
	// As of the outermost start.
	uint64_t start_time;
	struct shared_region_count start_counts[];
};

struct marked_thread {
	struct shared_region *shared_region;
	pid_t tid;
	uint64_t serial;
	struct thread_counters counters;
	struct shared_region_count stop_counts[SHARED_REGION_MAX_EVENTS];
	struct region **slots; // Open addressing, by name.
	size_t slot_count, region_count;
};

// Both give NULL when there is no room.
struct marked_thread *thread_create(struct shared_region *shared_region);
struct region *thread_add_region(struct marked_thread *thread, const char *name);

struct region *thread_find_region(const struct marked_thread *thread, const char *name); // Or NULL.
void thread_destroy(void *thread); // Accepts NULL. Its totals stay in the shared memory.
