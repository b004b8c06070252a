// profile/loader.h: what the files that load a profile share. Others use profile/load.h.
#pragma once

#include "profile/load.h"

struct run_by_id {
	uint64_t key;
	uint32_t run_plus_one;
};

struct late_name {
	struct {
		uint64_t object, offset;
	} key;
	uint32_t function;
};

struct event_membership {
	uint32_t event; // The profile's id.
	uint32_t leader; // The segment's, which may be defined later.
};

// The threads of a process that have one name, when the query does not tell them apart.
struct thread_group {
	struct {
		uint32_t run, process, pid, name, is_idle;
	} key;
	uint32_t thread_plus_one; // The first.
};

// The rows so far of a wait that a later row may continue.
struct open_wait {
	uint32_t key; // Its thread's tid, which outlasts a change of name or cgroup.
	bool is_open;
	struct trace_sample row;
};

// Texts, each 0 unless the event is for one kind of core.
struct event_kind {
	uint32_t core;
	uint32_t common_name; // Only if the event is to be merged with that of another kind.
};

enum load_pass {
	PASS_ONLY,
	PASS_DEFINITIONS,
	PASS_SEGMENTS,
};

struct loader {
	enum load_pass pass;
	struct profile *profile;
	const struct query *query;
	struct input *input;
	INTERN(struct run_by_id) runs;
	INTERN(struct late_name) late_names;
	size_t first_location; // Generated code is of one run, so no earlier one gets such a name.
	INTERN(struct thread_group) thread_groups;

	bool has_interpreter; // Among the locations so far.

	// For PASS_SEGMENTS.
	struct segment_handler handler;
	uint32_t next_run; // The first pass has added the input's runs, in the order met.
	size_t definition_count; // If it grows, this is not the file that the first pass read.

	// Of the current segment.
	uint32_t run;
	VECTOR(struct event_membership) memberships;
	VECTOR(struct event_kind) event_kinds; // By the segment's id.
	bool wall_has_clock;
	INTERN(struct open_wait) open_waits;
	VECTOR(uint32_t) ids_plus_one[TRACE_TABLE_LIMIT]; // The profile's id for each of its own.
};

// The profile's id for one of the segment's, or NO_ID.
static inline uint32_t resolve(const struct loader *loader, enum trace_table table, uint32_t id)
{
	if (id >= loader->ids_plus_one[table].count)
		return NO_ID;
	return loader->ids_plus_one[table].items[id] - 1;
}

static ALWAYS_INLINE void prefetch_id(const struct loader *loader, enum trace_table table,
				      uint32_t id)
{
	if (id < loader->ids_plus_one[table].count)
		__builtin_prefetch(&loader->ids_plus_one[table].items[id]);
}

static inline struct run *current_run(const struct loader *loader)
{
	return &loader->profile->runs.items[loader->run];
}

static inline uint32_t add_text(struct loader *loader, const char *text)
{
	return strings_add(&loader->profile->strings, text);
}

static inline uint32_t add_bytes(struct loader *loader, struct bytes bytes)
{
	return strings_add_bytes(&loader->profile->strings, bytes);
}

// In load_runs.c. Those that return an id give the profile's.
uint32_t load_run(struct loader *loader, struct trace_run row);
uint32_t load_anonymous_run(struct loader *loader); // For a segment that does not describe its run.
uint32_t load_event(struct loader *loader, struct trace_event row);
void join_event_groups(struct loader *loader); // Once the segment's events are all loaded.
void load_process(struct loader *loader, struct trace_process row);
// Gives the thread that its samples are summed under, which may be another.
uint32_t load_thread(struct loader *loader, const struct trace_thread *row);
void load_loss(struct loader *loader, const struct trace_loss *row);
void load_count(struct loader *loader, const struct trace_count *row);
void load_end(struct loader *loader, const struct trace_end *row);

// In load_code.c. Those that return an id give the profile's, or NO_ID.
uint32_t load_object(struct loader *loader, const struct trace_object *row);
void load_mapping(struct loader *loader, const struct trace_mapping *row);
uint32_t load_function(struct loader *loader, const struct trace_function *row);
void load_locations(struct loader *loader, const struct trace_chunk *chunk);
void load_stacks(struct loader *loader, const struct trace_chunk *chunk);
void load_late_name(struct loader *loader, const struct trace_late_name *row);
void load_source(struct loader *loader, const struct trace_source *row);
void start_merging_code(struct profile *profile); // Before any segment but the first.
void apply_late_names(struct loader *loader);

// In load_heap.c.
void load_heap_changes(struct loader *loader, const struct trace_heap_change *rows, size_t count);

// In load_details.c. The kinds of a chunk's events are loaded before its rows.
void load_event_kinds(struct loader *loader, const struct trace_chunk *chunk);
struct trace_event event_across_cores(const struct loader *loader, const struct trace_chunk *chunk,
				      uint32_t index);
void load_detailed_sample(struct loader *loader, struct trace_sample row, struct sample_key key);

// In load_samples.c.
void load_sample(struct loader *loader, const struct trace_sample *row, struct sample_key key);
void load_samples(struct loader *loader, const struct trace_sample *rows, size_t count);
void close_open_waits(struct loader *loader); // At the end of a segment.
