// profile/load.h: reads a trace into a profile. A sample that refers to anything missing is counted
// as unusable, never guessed at.
#pragma once

#include "base/ranges.h"
#include "base/wall_clock.h"
#include "format/reader.h"
#include "profile/profile.h"

// What can tell two samples apart.
enum sample_field {
	FIELD_RUN = 1 << 0,
	FIELD_PROCESS = 1 << 1,
	FIELD_THREAD = 1 << 2, // Its id. Its name always counts.
	FIELD_CPU = 1 << 3,
	FIELD_WAIT = 1 << 4,
	FIELD_SYSCALL = 1 << 5,
	FIELD_OBJECT = 1 << 6, // These four are of a frame.
	FIELD_FUNCTION = 1 << 7,
	FIELD_FILE = 1 << 8,
	FIELD_LINE = 1 << 9,
	FIELD_CORE = 1 << 10, // The kind of core, on a CPU that has several.
	FIELD_BRANCH = 1 << 11, // Each of a sample's branches then counts in its place.
	FIELD_BRANCH_CYCLES = 1 << 12,
	FIELD_ADDRESS = 1 << 13, // Of the data. Any of these four also keeps the latency.
	FIELD_CACHE_LINE = 1 << 14,
	FIELD_DATA_SOURCE = 1 << 15,
	FIELD_DATA_NAMES = 1 << 16,
	FIELDS_OF_ACCESS = FIELD_ADDRESS | FIELD_CACHE_LINE | FIELD_DATA_SOURCE | FIELD_DATA_NAMES,
	FIELDS_OF_DETAIL = FIELD_CORE | FIELD_BRANCH | FIELD_BRANCH_CYCLES | FIELDS_OF_ACCESS,
	FIELD_CGROUP = 1 << 17,
	FIELD_CALLER = 1 << 18, // The innermost function outside the kernel and the C library.
	FIELD_WAKER = 1 << 19,
	FIELD_FUTEX = 1 << 20,
	FIELDS_OF_BOTH_SIDES = FIELD_CALLER | FIELD_WAKER | FIELD_FUTEX, // They need VIEW_STACKS.
};

// The frames to keep of each stack. The time of one that is left out goes to its caller.
enum frame_choice {
	FRAMES_BUT_INTERPRETERS,
	FRAMES_ALL,
	FRAMES_OF_SCRIPTS,
};

// Which samples to sum, and by what. All zeros takes every sample and keeps every field.
struct query {
	bool by_time;
	uint64_t from, until; // Nanoseconds since the start of the sample's run.
	// `from` and `until` are on the samples' clock instead, unless they precede the first run.
	bool has_timestamps;
	struct wall_span span;
	range_list cpus;
	unsigned wait_kinds; // A bit for each enum trace_wait to take, or 0 for all.
	uint64_t longer_than; // Unless 0, only waits that were longer.
	bool makes_wall; // Each run's waits and its first clock become one event, WALL_EVENT.
	// Samples that differ only in these fields may share a bucket. Its CPU and wait are then 0,
	// and its thread is the first of those that it stands for.
	unsigned unused_fields;
	unsigned details; // The FIELDS_OF_DETAIL to keep. Unlike the others, none is by default.
	bool keeps_cores_apart; // An event has a name for each kind of core.
	bool weighs_by_latency; // A sample's latency takes the place of its period.
	bool counts_branches; // Also fill profile->branch_counts.
	enum frame_choice frames;
	bool keep_load; // Also fill each run's `load`.
	bool keep_samples; // Also fill profile->samples.
	// Put at least the waits in profile->samples, and tell them apart by their waker and futex.
	// Not for profile_load_segments.
	bool keep_waits;
	// Otherwise the heap, and with `keep_waits` a wait, go on from one period to the next.
	bool keeps_periods_apart;
};

static inline bool query_selects_waits(const struct query *query)
{
	return query->wait_kinds || query->longer_than;
}

// Adds to what the profile holds. Borrows the descriptor; `name` is for messages.
// After the last input, call profile_count_samples.
MUST_USE struct error *profile_load(struct profile *profile, int fd, const char *name,
				    const struct query *query);

void profile_add_empty_input(struct profile *profile, const char *name); // For a file that is gone.

// The same in two passes, so that only one segment's stacks and buckets are in memory at a time.
// The first loads everything but those, from each input.
MUST_USE struct error *profile_load_definitions(struct profile *profile, int fd, const char *name,
						const struct query *query);

// The second reads each input again. It calls the handler whenever the profile holds a segment's
// stacks and buckets, counts the samples, and removes them.
struct segment_handler {
	void (*handle)(void *context); // Or NULL.
	void *context;
	// Its work follows the buckets, not the stacks. So it is also called within a segment, to
	// keep the buckets few.
	bool takes_parts;
};

MUST_USE struct error *profile_load_segments(struct profile *profile, int fd, uint32_t input,
					     const struct query *query,
					     struct segment_handler handler);

// Loading in steps, for a stream that is shown as it comes. Borrows the profile and the selection.
struct loader;
struct loader *loader_create(struct profile *profile, const char *name, const struct query *query);
void loader_destroy(struct loader *loader);
DEFINE_AUTO(struct loader *, loader_destroy);

void loader_add_chunk(struct loader *loader, const struct trace_chunk *chunk);
// For a caller that sums the samples itself. False unless this one is usable and selected.
bool loader_identify(const struct loader *loader, const struct trace_sample *row,
		     struct sample_key *out);
void loader_settle(struct loader *loader); // Needed between adding and using the profile.
