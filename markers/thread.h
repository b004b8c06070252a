// markers/thread.h: what one thread of the program keeps to itself: its counters and its regions.
#pragma once

#include <sys/types.h>

#include "markers/counters.h"

struct region {
	struct board_tally *tally;
	// As of the outermost start.
	uint64_t start_time;
	struct board_count start_counts[];
};

struct marked_thread {
	struct board *board;
	pid_t tid;
	uint64_t serial;
	struct thread_counters counters;
	struct board_count stop_counts[BOARD_MAX_EVENTS];
	struct region **slots; // Open addressing, by name.
	size_t slot_count, region_count;
};

// Both give NULL when there is no room.
struct marked_thread *thread_create(struct board *board);
struct region *thread_add_region(struct marked_thread *thread, const char *name);

struct region *thread_find_region(const struct marked_thread *thread, const char *name); // Or NULL.
void thread_destroy(void *thread); // Accepts NULL. The tallies stay on the board.
