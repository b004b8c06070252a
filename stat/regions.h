// stat/regions.h: hands events to libhwprof in the programs that hwprof starts, and sums what it
// counted in their marked regions.
#pragma once

#include "base/diagnostics.h"
#include "base/strings.h"
#include "markers/shared_region.h"
#include "stat/plan.h"
#include "stat/totals.h"

struct region_count {
	struct count sum; // Each thread's is scaled by its own share of the counter.
	uint64_t error; // The errno that cost some thread its count, or 0.
};

// A region in all threads, or in one.
struct region_total {
	struct {
		uint64_t name; // In `names`.
		uint64_t thread;
	} key;
	char *thread_label; // "NAME-TID", or NULL for all threads.
	uint64_t threads, calls, time;
	uint64_t left_open, stray_stops;
	struct region_count *counts; // One for each event.
};

struct regions {
	const struct count_plan *plan;
	int fd;
	struct shared_region *shared_region;

	struct strings names;
	INTERN(struct region_total) totals; // In the order of first use.
	uint64_t markers, marker_time, threads, setup_time;
};

// Sets an environment variable, so it must come before the command is forked. Borrows the plan.
// `out` must be all zeros, and needs regions_deinit even after a failure.
MUST_USE struct error *regions_offer(const struct count_plan *plan, struct regions *out);
// Call it once the command has ended. Misuse of the markers becomes warnings.
void regions_collect(struct regions *regions, bool per_thread,
		     const struct diagnostics *diagnostics);
// The time that the counts cover. The counters are read just outside the region's own time, which
// matters if its calls are short.
uint64_t regions_counted_time(const struct regions *regions, const struct region_total *total);
// Its sum is NAN if it is not known.
struct count regions_count(const struct regions *regions, const struct region_total *total,
			   size_t event);
void regions_deinit(struct regions *regions);
