// profile/profile.h: what one or more traces hold, merged, with every reference checked.
//
// An id is an index into the profile's table of that name, and text is an id in `strings`.
// All zeros is an empty profile; profile/load.h fills it.
#pragma once

#include "base/child_index.h"
#include "base/strings.h"
#include "format/scanner.h"
#include "profile/cpu_load.h"
#include "profile/heap.h"

#define NO_ID INTERN_NONE

enum {
	PREFETCH_DISTANCE = 24 // How many items ahead a loop asks for memory.
};

// The values that are summed for each key. All summing goes through weight_add, so another value,
// even a maximum, needs only a field, a line there and one in weight_of_sample.
// No sum within one event can overflow: the loader sees to that.
struct weight {
	uint64_t samples, period;
	double variance; // Of the period, from sampling. It is known only for the heap's events.
};

static inline struct weight weight_of_sample(const struct trace_sample *sample)
{
	return (struct weight){ .samples = 1, .period = sample->period };
}

static inline void weight_add(struct weight *sum, struct weight more)
{
	sum->samples += more.samples;
	sum->period += more.period;
	sum->variance += more.variance;
}

static inline double weight_percent(struct weight part, struct weight whole)
{
	return whole.period ? 100.0 * part.period / whole.period : 0;
}

// For figures that a trace merely states. The ceiling is one that any JSON parser takes.
static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a + b < a || a + b > INT64_MAX ? INT64_MAX : a + b;
}

struct input {
	uint32_t name;
	uint64_t size;
	struct file_header version;
	struct trace_damage damage;
	uint64_t unusable_samples; // They were intact, but what they refer to was not.
	uint32_t first_run, runs, planned_runs, ended_runs;
	bool was_removed; // Before it could be read.
	bool is_current_period; // Of a rotating recording, which is still writing it.
};

struct profile_event {
	uint32_t key; // Its name.
	uint32_t flags;
	uint32_t leader; // Of its group, or else itself.
	uint32_t members; // How many others it leads.
	struct weight total; // Selected or not.
};

#define WALL_EVENT "wall"

enum {
	EVENT_WALL = 1 << 30 // CPU time and waits together. Only the loader sets this flag.
};

static inline bool event_has_waits(const struct profile_event *event)
{
	return event->flags & (EVENT_OFF_CPU | EVENT_WALL);
}

// Its samples are those of `allocated` again, or some of them.
static inline bool event_repeats_samples(const struct profile_event *event)
{
	return event->flags & (EVENTS_OF_HEAP & ~EVENT_ALLOCATED);
}

static inline bool event_is_cpu_time(const struct profile_event *event)
{
	return event->flags & EVENT_COUNTS_NANOSECONDS && !event_has_waits(event);
}

// How one run sampled an event.
struct run_event {
	uint32_t key; // The event.
	uint32_t field_format;
	uint64_t frequency, period;
};

struct profile_process {
	uint32_t key; // Its serial.
	struct trace_process row;
};

struct profile_mapping {
	struct {
		uint64_t time, address, size, offset;
		uint32_t process, object;
	} key;
};

// What `stat` counted in a run.
struct run_count {
	struct count_key {
		uint32_t name, is_metric;
	} key;
	uint32_t unit;
	double value; // NAN if it is not known.
};

enum wall_part {
	WALL_HAS_CLOCK = 1 << 0,
	WALL_HAS_WAITS = 1 << 1,
};

struct run {
	uint32_t input;
	uint32_t first_input; // Of its rotating recording, or else its own.
	bool described, ended; // Whether `row` and `end` were found.
	struct trace_run row;
	struct trace_end end;
	uint64_t span_from, span_until; // The query's span, in time since the run's start.
	uint64_t samples; // Selected or not.
	uint64_t last_sample_time;
	uint64_t sampled_time; // Their sum, over all the events that are CPU time.
	struct cpu_load load; // Only if it was asked for.
	unsigned wall_parts; // What it has given to WALL_EVENT.
	uint64_t losses[LOSS_KIND_LIMIT];
	INTERN(struct run_event) events;
	INTERN(struct profile_process) processes;
	INTERN(struct profile_mapping) mappings;
	INTERN(struct run_count) counts;
	VECTOR(uint32_t) notes;
};

struct profile_thread {
	struct {
		uint32_t run, process, pid, tid, name, cgroup;
	} key;
	uint32_t name; // The key's, or one that was learnt later, or 0.
};

struct profile_object {
	struct {
		uint32_t kind, path, build_id, content_hash;
		uint32_t scope,
			process; // For addresses that hold only in one input, or one process.
	} key;
	uint64_t modified; // The earliest time at which the file is known to have existed, or 0.
	uint32_t flags, loads;
	uint32_t shown_as; // A name in place of its own, or 0.
	bool is_imported; // From perf.data, so its names were looked for afterwards.
	bool has_sources;
	bool lacks_sources, is_at_hand; // Known only once its debug data has been looked for.
};

static inline bool object_is_kernel(const struct profile_object *object) // Or a module.
{
	return object->key.kind == OBJECT_KERNEL || object->key.kind == OBJECT_MODULE;
}

struct profile_function {
	struct {
		uint64_t start, size;
		uint32_t object, name, file, padding;
	} key;
};

struct profile_location {
	struct location_key {
		uint64_t offset; // In the object. In a script, see script_offset.
		uint32_t function;
		uint16_t is_return, is_interpreter;
	} key;
	uint32_t function; // The key's, or one that was named later.
};

// Scripts have no addresses, so each line of each function is given one.
static inline uint64_t script_offset(uint32_t function, uint32_t line)
{
	return (uint64_t)function << 32 | line;
}

static inline uint32_t script_line(uint64_t offset)
{
	return (uint32_t)offset;
}

// One level of the source code at an instruction: see profile/sources.h.
struct profile_source {
	struct {
		uint64_t offset; // In the object.
		uint32_t object, depth;
	} key;
	uint32_t function, file, line; // 0 if not known.
};

// The first FIRST_STACK_ID stacks are the roots. A parent's id is less than its child's.
struct profile_stack {
	uint32_t parent;
	uint32_t location; // NO_ID for a root, and for frames that are missing.
	uint32_t depth : 24, root : 8;
};

struct sample_key {
	uint32_t run, event, thread, cpu_plus_one, stack, wait;
	uint32_t wait_detail_plus_one; // 0 unless the query keeps waits.
	uint32_t detail_plus_one; // 0 unless the query keeps details.
};

enum {
	CACHE_LINE_SIZE = 64
};

// What only some hardware tells of a sample. What is not known, or not asked for, is 0.
struct sample_detail {
	uint64_t address, source; // As in struct trace_access.
	uint32_t mapping, variable; // Texts.
	uint32_t latency; // Of an access, or the cycles since the branch before.
	uint32_t core; // The name of its kind.
	uint32_t target; // The location that a branch went to, or NO_ID.
	uint32_t prediction; // Bits of enum trace_branch_flag.
};

struct branch_count {
	struct {
		uint32_t event, thread;
		uint32_t from; // A location.
		uint32_t run_start; // Where the branch before it went, or NO_ID.
	} key;
	uint64_t taken, mispredicted;
};

// What a wait was on, and what ended it.
struct wait_detail {
	uint64_t futex; // Its address, or 0.
	uint32_t waker; // An enum trace_waker.
	uint32_t thread; // The waker's, or NO_ID.
	uint32_t stack; // The waker's, or a root.
	uint32_t padding;
};

// The sum of the samples that differ only in time, or in fields that the query does not use.
struct profile_bucket {
	struct sample_key key;
	struct weight weight;
};

// All zeros is an empty table. The vector macros that only read work on it.
struct buckets {
	INTERN(struct profile_bucket); // The index lacks each stack's first.
	VECTOR(uint32_t) first_plus_one; // By stack.
	size_t first_count;
};

uint32_t buckets_add(struct buckets *buckets, const struct sample_key *key); // Unless it is there.
uint32_t buckets_find(const struct buckets *buckets, const struct sample_key *key); // Or NO_ID.
// For up to INTERN_BATCH keys that are about to be added.
void buckets_prefetch(const struct buckets *buckets, const struct sample_key *keys, size_t count);
void buckets_drop_index(struct buckets *buckets); // Once nothing more will be looked up.
void buckets_clear(struct buckets *buckets);
void buckets_free(struct buckets *buckets);

static inline void buckets_add_weight(struct buckets *buckets, const struct sample_key *key,
				      struct weight weight)
{
	uint32_t id = buckets_add(buckets, key);

	weight_add(&buckets->items[id].weight, weight);
}

struct profile_sample {
	uint64_t time, period;
	uint32_t bucket;
	uint32_t fields; // The bytes, in `strings`.
	uint32_t stands_for; // At least 1. A wait's own length is its period divided by this.
};

struct thread_total {
	struct {
		uint32_t thread, event;
		uint32_t runtime_signs; // Of the stacks: see profile/runtime_signs.h.
	} key;
	struct weight weight;
};

// Of the selected samples. These outlast the buckets, and are all that warnings and `info` need.
struct sample_totals {
	uint64_t by_root[FIRST_STACK_ID];
	VECTOR(uint64_t) by_function; // The innermost one.
	VECTOR(uint64_t) failed_by_object; // Of ROOT_UNWIND_FAILED, by the outermost frame's.
	INTERN(struct thread_total) by_thread;
	// For runtime_signs_of_stacks, which is called for each segment.
	VECTOR(unsigned) signs_by_function;
	unsigned all_signs;
};

struct profile {
	struct strings strings;
	VECTOR(struct input) inputs;
	VECTOR(struct run) runs;
	INTERN(struct profile_event) events;
	INTERN(struct profile_thread) threads;
	INTERN(struct profile_object) objects;
	INTERN(struct profile_function) functions;
	INTERN(struct profile_location) locations;
	VECTOR(struct profile_stack) stacks;
	struct child_index stack_child_index;
	bool merges_code; // Until then, neither locations nor stacks have an index.
	INTERN(struct profile_source) sources;
	struct buckets buckets;
	INTERN(struct { struct wait_detail key; }) wait_details;
	INTERN(struct { struct sample_detail key; }) details;
	INTERN(struct branch_count) branch_counts; // Only if they were asked for.
	VECTOR(struct profile_sample) samples; // Only if they were asked for.
	struct sample_totals totals;
	VECTOR(struct heap_history) heaps; // Complete after profile_count_samples.
	struct heap_replay *heap_replay; // Until then.
	bool follows_heap; // The replay goes on. Each count adds what is in use then, as `live`.
	struct joined_waits *joined_waits; // Until the samples are counted.
	VECTOR(uint64_t) live_blocks; // By bucket of `live`: how many allocations it stands for.
	bool shares_cpus; // Its runs were made to, so their idle time says nothing.
};

void profile_deinit(struct profile *profile);

static inline struct wait_detail profile_wait_detail(const struct profile *profile,
						     const struct sample_key *key)
{
	return key->wait_detail_plus_one
		       ? profile->wait_details.items[key->wait_detail_plus_one - 1].key
		       : (struct wait_detail){ .thread = NO_ID };
}

// The first that has any of them, or NO_ID.
uint32_t profile_event_with_flag(const struct profile *profile, uint32_t flags);

static inline struct sample_detail profile_detail(const struct profile *profile,
						  uint32_t detail_plus_one)
{
	return detail_plus_one ? profile->details.items[detail_plus_one - 1].key
			       : (struct sample_detail){ .target = NO_ID };
}

static inline uint32_t profile_event_with_waits(const struct profile *profile)
{
	return profile_event_with_flag(profile, EVENT_OFF_CPU | EVENT_WALL);
}

static inline bool profile_has_heap(const struct profile *profile)
{
	return profile_event_with_flag(profile, EVENTS_OF_HEAP) != NO_ID;
}

static inline bool function_is_script(const struct profile *profile, uint32_t function)
{
	uint32_t object = profile->functions.items[function].key.object;

	return profile->objects.items[object].key.kind == OBJECT_SCRIPT;
}

// A loop over buckets meets stacks, and items of a table by location, all over memory, and would
// wait for each. This has those of later buckets fetched meanwhile. The table may be NULL.
static ALWAYS_INLINE void profile_prefetch_leaves(const struct profile *profile,
						  const struct profile_bucket *current,
						  const void *by_location, size_t item_size)
{
	if (profile->buckets.items + profile->buckets.count - current <= PREFETCH_DISTANCE)
		return;

	const struct profile_stack *stacks = profile->stacks.items;
	uint32_t location = stacks[current[PREFETCH_DISTANCE / 2].key.stack].location;

	__builtin_prefetch(&stacks[current[PREFETCH_DISTANCE].key.stack]);
	if (by_location && location != NO_ID)
		__builtin_prefetch((const char *)by_location + location * item_size);
}

// Adds the buckets to the totals, and withdraws any run's CPU time that the samples disprove.
void profile_count_samples(struct profile *profile);
void profile_forget_samples(struct profile *profile); // Empties both.

static inline const char *profile_text(const struct profile *profile, uint32_t id)
{
	return strings_text(&profile->strings, id);
}

PRINTF_LIKE(2) uint32_t profile_add_text(struct profile *profile, const char *format, ...);

const char *profile_event_name(const struct profile *profile, uint32_t event);
const char *profile_event_unit(const struct profile *profile, uint32_t event);
// Suggests a near name, if no event has this one.
MUST_USE struct error *profile_find_event(const struct profile *profile, const char *name,
					  uint32_t *out);
static inline bool profile_has_samples(const struct profile *profile) // That were selected.
{
	return profile->totals.by_thread.count;
}

bool profile_has_stacks(const struct profile *profile);
bool profile_has_latencies(const struct profile *profile); // Among the details that were kept.
bool profile_has_scripts(const struct profile *profile);
// The name of the first input that holds counts, or NULL.
const char *profile_counted_input(const struct profile *profile);
bool profile_has_sampler(const struct profile *profile, const char *sampler);

// Whether the event's name limits it to one of the two, as :u and :k do.
bool profile_event_excludes_kernel(const struct profile *profile, uint32_t event);
bool profile_event_excludes_user(const struct profile *profile, uint32_t event);

// The ids of a rotated recording's runs count up from a random one.
static inline bool run_is_later_period(const struct run *run, const struct run *earlier)
{
	return run->row.flags & earlier->row.flags & RUN_ROTATED &&
	       run->row.id - earlier->row.id - 1 < UINT32_MAX;
}

bool run_is_imported(const struct run *run);
bool run_used_timers(const struct run *run); // The unprivileged sampler's, and no perf events.
bool run_was_counted(const struct run *run); // By `stat`, so that it has no samples.
// Whether it sampled a command that it started, rather than a target that was already running.
bool run_was_launched(const struct run *run);
const char *run_scope_name(const struct run *run); // "command", "attached" or "system-wide"
const char *run_sampled_name(const struct run *run); // Whether that includes the kernel.

// NULL if the trace does not describe the thread's process.
const struct trace_process *profile_process_of(const struct profile *profile, uint32_t thread);
// The address that objdump shows for a file offset. False if no PT_LOAD holds it.
bool profile_elf_address(const struct profile *profile, uint32_t object, uint64_t offset,
			 uint64_t *out);
