// How loading works. A trace is a series of segments, each with tables and ids of its own. The
// loader interns each row in the profile's table, so that equal rows of all segments and inputs
// get one id, and remembers the profile's id for each of the current segment's. Samples are summed
// into buckets as they come.
//
// Stacks and buckets grow with the recording, so a long one can be read in two passes instead. The
// first loads the rest, after which every name is final. The second looks the same rows up again,
// and hands over the stacks and buckets of one segment at a time.
#include "profile/load.h"

#include "format/folder.h"
#include "format/read_ahead.h"
#include "profile/loader.h"

enum {
	BUCKETS_IN_A_PART = 100000
};

struct loader *loader_create(struct profile *profile, const char *name, const struct query *query)
{
	struct loader *loader = mem_zalloc(sizeof(*loader));

	loader->profile = profile;
	loader->query = query;
	loader->first_location = profile->locations.count;
	for (uint32_t root = profile->stacks.count; root < FIRST_STACK_ID; root++)
		vector_push(&profile->stacks, (struct profile_stack){ NO_ID, NO_ID, .root = root });
	loader->input = vector_push(&profile->inputs,
				    (struct input){ .name = strings_add(&profile->strings, name),
						    .first_run = profile->runs.count });
	return loader;
}

void loader_destroy(struct loader *loader)
{
	if (!loader)
		return;
	intern_free(&loader->runs);
	intern_free(&loader->late_names);
	intern_free(&loader->thread_groups);
	vector_free(&loader->memberships);
	vector_free(&loader->event_kinds);
	intern_free(&loader->open_waits);
	for (size_t table = 0; table < TRACE_TABLE_LIMIT; table++)
		vector_free(&loader->ids_plus_one[table]);
	free(loader);
}

static size_t count_definitions(const struct profile *profile)
{
	return profile->runs.count + profile->events.count + profile->threads.count +
	       profile->objects.count + profile->functions.count + profile->locations.count;
}

static bool file_has_changed(const struct loader *loader)
{
	return count_definitions(loader->profile) != loader->definition_count;
}

static void hand_over_buckets(struct loader *loader)
{
	struct profile *profile = loader->profile;

	if (!file_has_changed(loader)) {
		if (loader->handler.handle)
			loader->handler.handle(loader->handler.context);
		profile_count_samples(profile);
	}
	buckets_clear(&profile->buckets);
}

static void hand_over_segment(struct loader *loader)
{
	hand_over_buckets(loader);
	loader->profile->stacks.count = FIRST_STACK_ID;
}

static void start_segment(struct loader *loader, const struct trace_chunk *first)
{
	close_open_waits(loader);
	loader->wall_has_clock = false;
	// A block may outlast its segment, and needs its stack until the end.
	if (loader->pass == PASS_SEGMENTS && !loader->profile->heap_replay)
		hand_over_segment(loader);
	join_event_groups(loader);
	for (size_t table = 0; table < TRACE_TABLE_LIMIT; table++)
		loader->ids_plus_one[table].count = 0;
	for (uint32_t root = 0; root < FIRST_STACK_ID; root++)
		vector_push(&loader->ids_plus_one[TRACE_STACKS], root + 1);
	if (loader->profile->runs.count)
		start_merging_code(loader->profile);
	loader->run = first->table == TRACE_RUNS ? load_run(loader, first->runs[0])
						 : load_anonymous_run(loader);
}

// Returns the profile's id for the row, if other rows may refer to it.
static uint32_t add_row(struct loader *loader, const struct trace_chunk *chunk, uint32_t index)
{
	switch (chunk->table) {
	case TRACE_EVENTS:
		return load_event(loader, event_across_cores(loader, chunk, index));
	case TRACE_THREADS:
		return load_thread(loader, &chunk->threads[index]);
	case TRACE_OBJECTS:
		return load_object(loader, &chunk->objects[index]);
	case TRACE_FUNCTIONS:
		return load_function(loader, &chunk->functions[index]);
	case TRACE_PROCESSES:
		load_process(loader, chunk->processes[index]);
		break;
	case TRACE_MAPPINGS:
		load_mapping(loader, &chunk->mappings[index]);
		break;
	case TRACE_LATE_NAMES:
		load_late_name(loader, &chunk->late_names[index]);
		break;
	case TRACE_SOURCES:
		load_source(loader, &chunk->sources[index]);
		break;
	case TRACE_LOSSES:
		load_loss(loader, &chunk->losses[index]);
		break;
	case TRACE_NOTES:
		vector_push(&current_run(loader)->notes,
			    add_text(loader, chunk->notes[index].text));
		break;
	case TRACE_COUNTS:
		load_count(loader, &chunk->counts[index]);
		break;
	case TRACE_ENDS:
		load_end(loader, &chunk->ends[index]);
		break;
	default:
		break;
	}
	return NO_ID;
}

static bool pass_reads(enum load_pass pass, enum trace_table table)
{
	switch (table) {
	case TRACE_STACKS:
	case TRACE_SAMPLES:
	case TRACE_HEAP_CHANGES:
		return pass != PASS_DEFINITIONS;
	case TRACE_EVENTS:
	case TRACE_THREADS:
	case TRACE_OBJECTS:
	case TRACE_FUNCTIONS:
	case TRACE_LOCATIONS:
		return true; // Stacks and samples refer to these.
	default:
		return pass != PASS_SEGMENTS;
	}
}

static void add_rows(struct loader *loader, const struct trace_chunk *chunk)
{
	for (uint32_t i = 0; i < chunk->count; i++) {
		uint32_t id = add_row(loader, chunk, i);

		if (id != NO_ID)
			*vector_slot(&loader->ids_plus_one[chunk->table], chunk->first_id + i) =
				id + 1;
	}
}

void loader_add_chunk(struct loader *loader, const struct trace_chunk *chunk)
{
	if (chunk->starts_segment)
		start_segment(loader, chunk);
	if (!pass_reads(loader->pass, chunk->table))
		return;
	if (chunk->table == TRACE_EVENTS)
		load_event_kinds(loader, chunk);
	if (chunk->table == TRACE_SAMPLES)
		load_samples(loader, chunk->samples, chunk->count);
	else if (chunk->table == TRACE_HEAP_CHANGES)
		load_heap_changes(loader, chunk->heap_changes, chunk->count);
	else if (chunk->table == TRACE_STACKS)
		load_stacks(loader, chunk);
	else if (chunk->table == TRACE_LOCATIONS)
		load_locations(loader, chunk);
	else
		add_rows(loader, chunk);
	if (loader->handler.takes_parts && !loader->profile->heap_replay &&
	    loader->profile->buckets.count >= BUCKETS_IN_A_PART)
		hand_over_buckets(loader);
}

void loader_settle(struct loader *loader)
{
	close_open_waits(loader);
	join_event_groups(loader);
	apply_late_names(loader);
}

static void on_chunk(void *loader, const struct trace_chunk *chunk)
{
	loader_add_chunk(loader, chunk);
}

static struct error *read_trace(struct loader *loader, int fd)
{
	AUTO(reader_close) struct reader *reader = NULL;
	uint64_t size = loader->pass == PASS_SEGMENTS ? loader->input->size : UINT64_MAX;

	TRY(reader_open_first_bytes(fd, size, &reader));
	if (loader->pass == PASS_DEFINITIONS)
		reader_skip_samples(reader);
	TRY(reader_each_chunk(reader, on_chunk, loader));
	loader_settle(loader);
	loader->input->size = reader_size(reader);
	loader->input->version = reader_version(reader);
	loader->input->damage = *reader_damage(reader);
	loader->input->is_current_period =
		loader->input->ended_runs < loader->input->runs &&
		current_run(loader)->row.flags & RUN_ROTATED &&
		(loader->input->is_current_period || trace_is_being_written(fd));
	return NULL;
}

struct error *profile_load(struct profile *profile, int fd, const char *name,
			   const struct query *query)
{
	AUTO(loader_destroy) struct loader *loader = loader_create(profile, name, query);

	return error_wrap(read_trace(loader, fd), "cannot read %s", name);
}

void profile_add_empty_input(struct profile *profile, const char *name)
{
	AUTO(loader_destroy) struct loader *loader = loader_create(profile, name, NULL);

	loader->input->was_removed = true;
}

struct error *profile_load_definitions(struct profile *profile, int fd, const char *name,
				       const struct query *query)
{
	const struct query everything = { .makes_wall = query->makes_wall,
					  .keeps_cores_apart = query->keeps_cores_apart };
	AUTO(loader_destroy) struct loader *loader = loader_create(profile, name, &everything);

	loader->pass = PASS_DEFINITIONS;
	return error_wrap(read_trace(loader, fd), "cannot read %s", name);
}

struct error *profile_load_segments(struct profile *profile, int fd, uint32_t input,
				    const struct query *query, struct segment_handler handler)
{
	AUTO(loader_destroy) struct loader *loader = mem_zalloc(sizeof(*loader));

	*loader = (struct loader){
		.pass = PASS_SEGMENTS,
		.profile = profile,
		.query = query,
		.input = &profile->inputs.items[input],
		.handler = handler,
		.next_run = profile->inputs.items[input].first_run,
		.definition_count = count_definitions(profile),
	};

	struct error *err = read_trace(loader, fd);

	if (!err && file_has_changed(loader))
		err = error_new("it was replaced while it was being read; try again");
	if (!err && input == profile->inputs.count - 1)
		heap_replay_finish(profile);
	if (!err && !profile->heap_replay)
		hand_over_segment(loader);
	return error_wrap(err, "cannot read %s", profile_text(profile, loader->input->name));
}
