#include "profile/profile.h"

#include <string.h>

#include "base/cursor.h"
#include "base/suggest.h"
#include "profile/cpu_time.h"
#include "profile/joined_waits.h"
#include "profile/runtime_signs.h"

enum {
	MAX_LOADS = 256 // Real files have a handful, and each location searches them.
};

void profile_deinit(struct profile *profile)
{
	joined_waits_finish(profile);
	vector_each (run, &profile->runs) {
		intern_free(&run->events);
		intern_free(&run->processes);
		intern_free(&run->mappings);
		intern_free(&run->counts);
		vector_free(&run->notes);
		vector_free(&run->load.busy);
	}
	vector_each (history, &profile->heaps) {
		vector_free(&history->points);
		vector_free(&history->freed);
	}
	vector_free(&profile->heaps);
	vector_free(&profile->live_blocks);
	heap_replay_destroy(profile->heap_replay);
	strings_free(&profile->strings);
	vector_free(&profile->inputs);
	vector_free(&profile->runs);
	intern_free(&profile->events);
	intern_free(&profile->threads);
	intern_free(&profile->objects);
	intern_free(&profile->functions);
	intern_free(&profile->locations);
	vector_free(&profile->stacks);
	child_index_free(&profile->stack_child_index);
	intern_free(&profile->sources);
	intern_free(&profile->details);
	intern_free(&profile->branch_counts);
	intern_free(&profile->wait_details);
	profile_forget_samples(profile);
}

void profile_forget_samples(struct profile *profile)
{
	buckets_free(&profile->buckets);
	vector_free(&profile->samples);
	vector_free(&profile->totals.by_function);
	vector_free(&profile->totals.failed_by_object);
	vector_free(&profile->totals.signs_by_function);
	intern_free(&profile->totals.by_thread);
	profile->totals = (struct sample_totals){ 0 };
}

// Returns an array with the object of each stack's outermost known frame, or NO_ID.
static uint32_t *outermost_objects(const struct profile *profile)
{
	uint32_t *objects = mem_array(profile->stacks.count, sizeof(*objects));

	for (size_t i = 0; i < profile->stacks.count; i++) {
		const struct profile_stack *stack = &profile->stacks.items[i];

		objects[i] = i < FIRST_STACK_ID ? NO_ID : objects[stack->parent];
		if (objects[i] == NO_ID && stack->location != NO_ID) {
			uint32_t function = profile->locations.items[stack->location].function;

			objects[i] = profile->functions.items[function].key.object;
		}
	}
	return objects;
}

static void count_failed_stacks(struct profile *profile)
{
	AUTO(free) uint32_t *objects = outermost_objects(profile);

	vector_resize(&profile->totals.failed_by_object, profile->objects.count);
	vector_each (bucket, &profile->buckets) {
		uint32_t stack = bucket->key.stack;

		if (profile->stacks.items[stack].root == ROOT_UNWIND_FAILED &&
		    objects[stack] != NO_ID &&
		    !event_repeats_samples(&profile->events.items[bucket->key.event]))
			profile->totals.failed_by_object.items[objects[stack]] +=
				bucket->weight.samples;
	}
}

void profile_count_samples(struct profile *profile)
{
	struct sample_totals *totals = &profile->totals;
	AUTO(free) unsigned *signs = runtime_signs_of_stacks(profile);
	struct thread_total *thread = NULL;
	uint64_t failed_before = totals->by_root[ROOT_UNWIND_FAILED];

	heap_replay_finish(profile);
	joined_waits_finish(profile);
	vector_resize(&totals->by_function, profile->functions.count);
	vector_each (bucket, &profile->buckets) {
		const struct profile_stack *stack = &profile->stacks.items[bucket->key.stack];
		typeof(thread->key) key = { bucket->key.thread, bucket->key.event,
					    signs ? signs[bucket->key.stack] : 0 };

		profile_prefetch_leaves(profile, bucket, profile->locations.items,
					sizeof(*profile->locations.items));
		// Consecutive buckets are mostly of one thread.
		if (!thread || memcmp(&thread->key, &key, sizeof(key)) != 0)
			thread = intern_item(&totals->by_thread, key);
		weight_add(&thread->weight, bucket->weight);
		if (event_repeats_samples(&profile->events.items[bucket->key.event]))
			continue;
		totals->by_root[stack->root] += bucket->weight.samples;
		if (stack->location != NO_ID) {
			uint32_t function = profile->locations.items[stack->location].function;

			totals->by_function.items[function] += bucket->weight.samples;
		}
	}
	if (totals->by_root[ROOT_UNWIND_FAILED] > failed_before)
		count_failed_stacks(profile);
	vector_each (run, &profile->runs)
		run_check_cpu_time(profile, run);
}

uint32_t profile_add_text(struct profile *profile, const char *format, ...)
{
	AUTO(free) char *text = FORMATTED(format);

	return strings_add(&profile->strings, text);
}

const char *profile_event_name(const struct profile *profile, uint32_t event)
{
	return profile_text(profile, profile->events.items[event].key);
}

const char *profile_event_unit(const struct profile *profile, uint32_t event)
{
	uint32_t flags = profile->events.items[event].flags;

	if (flags & EVENTS_OF_BYTES)
		return "bytes";
	return flags & EVENT_COUNTS_NANOSECONDS ? "ns" : "count";
}

// What follows the name's last colon or slash, unless that is part of a tracepoint's name.
static const char *modifiers_of(const struct profile *profile, uint32_t event)
{
	const char *name = profile_event_name(profile, event), *at = name + strlen(name);

	while (at > name && strchr("ukhpPGHISDWe", at[-1]))
		at--;
	return at > name && strchr(":/", at[-1]) ? at : "";
}

bool profile_event_excludes_kernel(const struct profile *profile, uint32_t event)
{
	const char *modifiers = modifiers_of(profile, event);

	return strchr(modifiers, 'u') && !strchr(modifiers, 'k');
}

bool profile_event_excludes_user(const struct profile *profile, uint32_t event)
{
	const char *modifiers = modifiers_of(profile, event);

	return strchr(modifiers, 'k') && !strchr(modifiers, 'u');
}

uint32_t profile_event_with_flag(const struct profile *profile, uint32_t flags)
{
	vector_each (event, &profile->events) {
		if (event->flags & flags)
			return event - profile->events.items;
	}
	return NO_ID;
}

struct error *profile_find_event(const struct profile *profile, const char *name, uint32_t *out)
{
	struct suggestion nearest = { .typed = name };

	for (*out = 0; *out < profile->events.count; ++*out) {
		if (strcmp(profile_event_name(profile, *out), name) == 0)
			return NULL;
		suggestion_offer(&nearest, profile_event_name(profile, *out));
	}
	return suggestion_error(&nearest, "event", "`hwprof info` lists those that were recorded");
}

bool profile_has_stacks(const struct profile *profile)
{
	for (size_t root = 0; root < FIRST_STACK_ID; root++) {
		if (root != ROOT_NOT_ASKED && profile->totals.by_root[root])
			return true;
	}
	return profile_has_heap(profile);
}

bool run_is_imported(const struct run *run)
{
	return run->described && strcmp(run->row.sampler, IMPORT_SAMPLER) == 0;
}

bool run_used_timers(const struct run *run)
{
	return run->described && strcmp(run->row.sampler, PTRACE_SAMPLER) == 0;
}

bool run_was_launched(const struct run *run)
{
	return !(run->row.flags & (RUN_ATTACHED | RUN_SYSTEM_WIDE));
}

const char *run_scope_name(const struct run *run)
{
	if (run->row.flags & RUN_SYSTEM_WIDE)
		return "system-wide";
	return run->row.flags & RUN_ATTACHED ? "attached" : "command";
}

const char *run_sampled_name(const struct run *run)
{
	return run->row.flags & RUN_USER_ONLY ? "user space only" : "user space and kernel";
}

const struct trace_process *profile_process_of(const struct profile *profile, uint32_t thread)
{
	const struct profile_thread *row = &profile->threads.items[thread];
	const struct run *run = &profile->runs.items[row->key.run];
	uint32_t id = intern_find(&run->processes, row->key.process);

	return id == NO_ID ? NULL : &run->processes.items[id].row;
}

bool profile_elf_address(const struct profile *profile, uint32_t object, uint64_t offset,
			 uint64_t *out)
{
	uint32_t loads = profile->objects.items[object].loads;
	struct cursor cursor = cursor_over(strings_bytes(&profile->strings, loads));

	for (unsigned i = 0; i < MAX_LOADS && cursor_left(&cursor) >= sizeof(struct trace_load);
	     i++) {
		struct trace_load load;

		load.offset = cursor_le64(&cursor);
		load.address = cursor_le64(&cursor);
		load.size = cursor_le64(&cursor);
		if (offset >= load.offset && offset - load.offset < load.size) {
			*out = load.address + (offset - load.offset);
			return true;
		}
	}
	return false;
}

bool profile_has_sampler(const struct profile *profile, const char *sampler)
{
	vector_each (run, &profile->runs) {
		if (run->described && strcmp(run->row.sampler, sampler) == 0)
			return true;
	}
	return false;
}

bool run_was_counted(const struct run *run)
{
	return run->described && strcmp(run->row.sampler, COUNTING_SAMPLER) == 0;
}

const char *profile_counted_input(const struct profile *profile)
{
	vector_each (run, &profile->runs) {
		if (run_was_counted(run))
			return profile_text(profile, profile->inputs.items[run->input].name);
	}
	return NULL;
}

bool profile_has_latencies(const struct profile *profile)
{
	vector_each (detail, &profile->details) {
		if (detail->key.latency)
			return true;
	}
	return false;
}

bool profile_has_scripts(const struct profile *profile)
{
	vector_each (object, &profile->objects) {
		if (object->key.kind == OBJECT_SCRIPT)
			return true;
	}
	return false;
}
