// markers/shared_region.h: the memory that `stat -m` shares with libhwprof. hwprof writes the
// events to count there, and the library keeps its totals there and nowhere else, so _exit, exec
// and a crash lose nothing.
//
// Programs keep the library that they were shipped with. So this layout is frozen: any change takes
// a new version, and only the first three members of struct shared_region are common to all
// versions.
#pragma once

#include <linux/perf_event.h>
#include <math.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

// "DESCRIPTOR,PID,INODE": an inherited descriptor, which hwprof's process also has.
#define SHARED_REGION_VARIABLE "HWPROF_MARKERS"
#define SHARED_REGION_MAGIC UINT64_C(0x6472616f62777068)
#define SHARED_REGION_READ_FORMAT \
	(PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

enum {
	SHARED_REGION_VERSION = 1,
	SHARED_REGION_SIZE = 64 << 20, // Only the part in use takes memory.
	SHARED_REGION_MAX_EVENTS = 64,
	SHARED_REGION_NAME_SIZE = 128,
};

struct shared_region_event {
	union {
		struct perf_event_attr attr;
		uint8_t room[256]; // The kernel's struct grows, and states its own size.
	};
	uint8_t follows_leader;
	uint8_t is_skipped; // hwprof already knows that it cannot be counted.
	uint8_t is_unscalable; // It is also idle while the thread is on another kind of core.
	uint8_t padding[5];
};

struct shared_region_count {
	uint64_t value, enabled, running;
	uint64_t error; // The errno that cost it some or all of the calls, or 0.
};

// The totals of one marked region in one thread, which alone writes them. Times are nanoseconds.
struct shared_region_totals {
	_Atomic uint64_t is_ready;
	uint64_t thread; // A serial number, as tids are reused.
	uint64_t tid;
	char thread_name[16];
	char name[SHARED_REGION_NAME_SIZE];
	uint64_t calls, time;
	uint64_t depth; // Starts that still wait for their stop.
	uint64_t stray_stops;
	uint64_t markers, marker_time;
	struct shared_region_count counts[]; // One for each event.
};

struct shared_region {
	uint64_t magic;
	uint32_t version;
	_Atomic uint32_t refused_by; // The version of a library that cannot use this one.

	uint64_t event_count;
	_Atomic uint64_t processes, threads, setup_time;
	_Atomic uint64_t totals_claimed; // Possibly more than fit.
	_Atomic uint64_t bad_names, dropped; // Markers that were ignored.
	struct shared_region_event events[SHARED_REGION_MAX_EVENTS];
	// An array of struct shared_region_totals follows.
};

// The count, scaled up if it was multiplexed, or NAN.
static inline double shared_region_estimate(const struct shared_region_event *event,
					    const struct shared_region_count *count)
{
	if (count->error)
		return NAN;
	if (count->running >= count->enabled)
		return count->value;
	if (!count->running || event->is_unscalable)
		return NAN;
	return (double)count->value * count->enabled / count->running;
}

static inline size_t shared_region_totals_size(size_t event_count)
{
	return sizeof(struct shared_region_totals) +
	       event_count * sizeof(struct shared_region_count);
}

static inline size_t shared_region_capacity(size_t event_count)
{
	return (SHARED_REGION_SIZE - sizeof(struct shared_region)) /
	       shared_region_totals_size(event_count);
}

static inline struct shared_region_totals *
shared_region_totals_at(struct shared_region *shared_region, size_t event_count, size_t index)
{
	return (struct shared_region_totals *)((char *)(shared_region + 1) +
					       index * shared_region_totals_size(event_count));
}
