#include "report/load.h"

#include <math.h>
#include <sys/param.h>

enum {
	MAX_MEMBERS = 31 // Each is a column beside every row. Further ones get tables of their own.
};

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

struct membership {
	uint32_t event; // The profile's id.
	uint32_t leader; // The segment's, which may be defined later.
};

struct loader {
	struct profile *profile;
	const struct selection *selection;
	struct input *input;
	INTERN(struct run_by_id) runs;
	INTERN(struct late_name) late_names;

	// Of the current segment.
	uint32_t run;
	VECTOR(struct membership) memberships;
	VECTOR(uint32_t) ids_plus_one[TRACE_TABLE_LIMIT]; // The profile's id for each of its own.
};

struct loader *loader_create(struct profile *profile, const char *name,
			     const struct selection *selection)
{
	struct loader *loader = mem_zalloc(sizeof(*loader));

	loader->profile = profile;
	loader->selection = selection;
	for (uint32_t root = profile->stacks.count; root < FIRST_STACK_ID; root++)
		vector_push(&profile->stacks, (struct stack){ NO_ID, NO_ID, .root = root });
	loader->input = vector_push(&profile->inputs,
				    (struct input){ .name = strings_add(&profile->strings, name) });
	return loader;
}

void loader_destroy(struct loader *loader)
{
	if (!loader)
		return;
	intern_free(&loader->runs);
	intern_free(&loader->late_names);
	vector_free(&loader->memberships);
	for (size_t table = 0; table < TRACE_TABLE_LIMIT; table++)
		vector_free(&loader->ids_plus_one[table]);
	free(loader);
}

// The profile's id for one of the segment's, or NO_ID.
static uint32_t resolve(const struct loader *loader, enum trace_table table, uint32_t id)
{
	if (table == TRACE_STACKS && id < FIRST_STACK_ID)
		return id;
	if (id >= loader->ids_plus_one[table].count)
		return NO_ID;
	return loader->ids_plus_one[table].items[id] - 1;
}

static struct run *current_run(const struct loader *loader)
{
	return &loader->profile->runs.items[loader->run];
}

static uint32_t add_text(struct loader *loader, const char *text)
{
	return strings_add(&loader->profile->strings, text);
}

static uint32_t add_bytes(struct loader *loader, struct bytes bytes)
{
	return strings_add_bytes(&loader->profile->strings, bytes);
}

// These two make a borrowed field last as long as the profile.
static void keep_text(struct loader *loader, const char **text)
{
	*text = profile_text(loader->profile, add_text(loader, *text));
}

static void keep_bytes(struct loader *loader, struct bytes *bytes)
{
	*bytes = strings_bytes(&loader->profile->strings, add_bytes(loader, *bytes));
}

static uint32_t add_anonymous_run(struct loader *loader)
{
	struct profile *profile = loader->profile;

	vector_push(&profile->runs, (struct run){ .input = profile->inputs.count - 1 });
	loader->input->runs++;
	return profile->runs.count - 1;
}

static uint32_t add_run(struct loader *loader, struct trace_run row)
{
	struct run_by_id *known = intern_item(&loader->runs, row.id);
	const char **texts[] = { &row.host,	&row.architecture, &row.cpu_model, &row.kernel,
				 &row.recorder, &row.sampler,	   &row.metrics };

	if (known->run_plus_one)
		return known->run_plus_one - 1;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		keep_text(loader, texts[i]);
	keep_bytes(loader, &row.command);

	uint32_t id = add_anonymous_run(loader);

	loader->profile->runs.items[id].row = row;
	loader->profile->runs.items[id].described = true;
	loader->input->planned_runs = MAX(loader->input->planned_runs, row.planned);
	known->run_plus_one = id + 1;
	return id;
}

static void join_groups(struct loader *loader)
{
	struct event *events = loader->profile->events.items;

	vector_each (member, &loader->memberships) {
		uint32_t leader = resolve(loader, TRACE_EVENTS, member->leader);

		if (leader == NO_ID || events[member->event].leader != member->event ||
		    leader == member->event || events[leader].members == MAX_MEMBERS)
			continue;
		events[member->event].leader = leader;
		events[leader].members++;
	}
	loader->memberships.count = 0;
}

static void start_segment(struct loader *loader, const struct trace_chunk *first)
{
	join_groups(loader);
	for (size_t table = 0; table < TRACE_TABLE_LIMIT; table++)
		loader->ids_plus_one[table].count = 0;
	loader->run = first->table == TRACE_RUNS ? add_run(loader, first->runs[0])
						 : add_anonymous_run(loader);
}

static uint32_t add_event(struct loader *loader, const struct trace_event *row)
{
	size_t known = loader->profile->events.count;
	uint32_t id = intern_id(&loader->profile->events, add_text(loader, row->name));
	struct run_event *sampling = intern_item(&current_run(loader)->events, id);

	if (id == known)
		loader->profile->events.items[id].leader = id;
	if (row->leader)
		vector_push(&loader->memberships, (struct membership){ id, row->leader });
	loader->profile->events.items[id].flags |= row->flags;
	sampling->field_format = add_text(loader, row->field_format);
	sampling->frequency = row->frequency;
	sampling->period = row->period;
	return id;
}

static void add_process(struct loader *loader, struct trace_process row)
{
	keep_text(loader, &row.name);
	keep_bytes(loader, &row.arguments);
	intern_item(&current_run(loader)->processes, row.serial)->row = row;
}

static uint32_t add_thread(struct loader *loader, const struct trace_thread *row)
{
	struct profile *profile = loader->profile;
	uint32_t name = add_text(loader, row->name);
	struct thread thread = { .key = { loader->run, row->process, row->pid, row->tid } };
	uint32_t nameless = intern_find(&profile->threads, thread.key);

	if (row->flags & THREAD_NAMES_EARLIER && nameless != NO_ID &&
	    !profile->threads.items[nameless].name)
		profile->threads.items[nameless].name = name;
	thread.key.name = name;

	uint32_t id = intern_id(&profile->threads, thread.key);

	if (name)
		profile->threads.items[id].name = name;
	return id;
}

static uint32_t add_object(struct loader *loader, const struct trace_object *row)
{
	struct object object = { .key = {
					 .kind = row->kind <= OBJECT_JIT ? row->kind
									 : OBJECT_UNKNOWN,
					 .path = add_text(loader, row->path),
					 .build_id = add_bytes(loader, row->build_id),
					 .content_hash = add_bytes(loader, row->content_hash),
				 } };

	if (object.key.kind == OBJECT_JIT || object.key.kind == OBJECT_UNKNOWN) {
		object.key.scope = loader->run;
		object.key.process = row->process;
	} else if (object.key.kind == OBJECT_KERNEL || object.key.kind == OBJECT_MODULE) {
		object.key.scope = current_run(loader)->input; // The kernel moves with each boot.
	}

	uint32_t id = intern_id(&loader->profile->objects, object.key);

	loader->profile->objects.items[id].flags |= row->flags;
	loader->profile->objects.items[id].is_imported |= run_is_imported(current_run(loader));
	if (row->loads.size)
		loader->profile->objects.items[id].loads = add_bytes(loader, row->loads);
	return id;
}

static void add_mapping(struct loader *loader, const struct trace_mapping *row)
{
	uint32_t object = resolve(loader, TRACE_OBJECTS, row->object);

	if (object != NO_ID)
		intern_id(&current_run(loader)->mappings, { row->time, row->address, row->size,
							    row->offset, row->process, object });
}

static uint32_t add_function(struct loader *loader, const struct trace_function *row)
{
	uint32_t object = resolve(loader, TRACE_OBJECTS, row->object);
	uint32_t name = add_text(loader, row->name), file = add_text(loader, row->file);

	if (object == NO_ID)
		return NO_ID;
	return intern_id(&loader->profile->functions,
			 { row->start, row->size, object, name, file, 0 });
}

static uint32_t add_location(struct loader *loader, const struct trace_location *row)
{
	struct profile *profile = loader->profile;
	uint32_t function = resolve(loader, TRACE_FUNCTIONS, row->function);

	if (function == NO_ID)
		return NO_ID;

	uint64_t offset = profile->functions.items[function].key.start + row->offset;
	size_t known = profile->locations.count;
	uint32_t id = intern_id(&profile->locations, { offset, function, row->is_return != 0 });

	if (id == known)
		profile->locations.items[id].function = function;
	return id;
}

static uint32_t add_stack(struct loader *loader, const struct trace_stack *row)
{
	struct profile *profile = loader->profile;
	uint32_t parent = resolve(loader, TRACE_STACKS, row->parent);
	uint32_t location = resolve(loader, TRACE_LOCATIONS, row->location);

	if (parent == NO_ID || (row->location && location == NO_ID) ||
	    profile->stacks.items[parent].depth >= TRACE_MAX_DEPTH)
		return NO_ID;

	const struct stack *caller = &profile->stacks.items[parent];
	uint32_t id = edges_child(&profile->stack_edges, parent, location, profile->stacks.count);

	if (id == profile->stacks.count)
		vector_push(&profile->stacks,
			    (struct stack){ parent, location, caller->depth + 1, caller->root });
	return id;
}

static bool is_selected(const struct loader *loader, const struct trace_sample *row)
{
	const struct selection *selection = loader->selection;
	const struct run *run = current_run(loader);

	if (selection->cpus.count && !ranges_allow(&selection->cpus, row->cpu_plus_one - 1))
		return false;
	if (!selection->by_time)
		return true;

	uint64_t since_start = row->time - MIN(row->time, run->row.start);

	return run->described && since_start >= selection->from && since_start < selection->until;
}

static struct sample_key key_of(const struct loader *loader, const struct trace_sample *row)
{
	return (struct sample_key){
		.run = loader->run,
		.event = resolve(loader, TRACE_EVENTS, row->event),
		.thread = resolve(loader, TRACE_THREADS, row->thread),
		.cpu_plus_one = row->cpu_plus_one,
		.stack = resolve(loader, TRACE_STACKS, row->stack),
		.wait = row->wait,
	};
}

static bool is_whole(struct sample_key key)
{
	return key.event != NO_ID && key.thread != NO_ID && key.stack != NO_ID;
}

bool loader_identify(const struct loader *loader, const struct trace_sample *row,
		     struct sample_key *out)
{
	*out = key_of(loader, row);
	return is_whole(*out) && is_selected(loader, row);
}

static void add_sample(struct loader *loader, const struct trace_sample *row, struct sample_key key)
{
	struct profile *profile = loader->profile;
	struct weight weight = { 1, row->period };

	// Bounding each event's total bounds every other sum.
	if (!is_whole(key) ||
	    row->period > INT64_MAX - profile->events.items[key.event].total.period) {
		loader->input->unusable_samples++;
		return;
	}
	weight_add(&profile->events.items[key.event].total, weight);
	current_run(loader)->samples++;
	if (!is_selected(loader, row))
		return;

	uint32_t cell = intern_id(&profile->cells, key);

	weight_add(&profile->cells.items[cell].weight, weight);
	if (loader->selection->keep_samples)
		vector_push(
			&profile->samples,
			(struct sample){ row->time, row->period, cell,
					 row->fields.size ? add_bytes(loader, row->fields) : 0 });
}

// A large profile's cells outgrow the CPU's caches, so those of a batch are fetched together.
static void add_samples(struct loader *loader, const struct trace_sample *rows, size_t count)
{
	for (size_t first = 0; first < count; first += INTERN_BATCH) {
		struct sample_key keys[INTERN_BATCH];
		size_t batch = MIN(count - first, INTERN_BATCH);

		for (size_t i = 0; i < batch; i++)
			keys[i] = key_of(loader, &rows[first + i]);
		intern_prefetch(&loader->profile->cells, keys, batch);
		for (size_t i = 0; i < batch; i++)
			add_sample(loader, &rows[first + i], keys[i]);
	}
}

static void add_late_name(struct loader *loader, const struct trace_late_name *row)
{
	uint32_t id = resolve(loader, TRACE_FUNCTIONS, row->function);

	if (id == NO_ID)
		return;

	const struct function *function = &loader->profile->functions.items[id];
	uint64_t offset = function->key.start + row->offset;

	intern_item(&loader->late_names, { function->key.object, offset })->function = id;
}

static void apply_late_names(struct loader *loader)
{
	if (!loader->late_names.items)
		return;
	vector_each (location, &loader->profile->locations) {
		const struct function *old = &loader->profile->functions.items[location->function];
		uint32_t late =
			intern_find(&loader->late_names, { old->key.object, location->key.offset });

		if (late != NO_ID && !old->key.name)
			location->function = loader->late_names.items[late].function;
	}
}

static void add_source(struct loader *loader, const struct trace_source *row)
{
	uint32_t object = resolve(loader, TRACE_OBJECTS, row->object);

	if (object == NO_ID)
		return;

	struct source *source =
		intern_item(&loader->profile->sources, { row->offset, object, row->depth });

	source->function = add_text(loader, row->function);
	source->file = add_text(loader, row->file);
	source->line = row->line;
	loader->profile->objects.items[object].has_sources = true;
}

static void add_loss(struct loader *loader, const struct trace_loss *row)
{
	// A kind from a later version is still a loss, though not known to be of samples.
	uint32_t kind = row->kind < LOSS_KIND_LIMIT ? row->kind : LOSS_RECORDS;
	uint64_t *count = &current_run(loader)->losses[kind];

	*count = add_saturating(*count, row->count);
}

static void add_end(struct loader *loader, const struct trace_end *row)
{
	struct run *run = current_run(loader);

	loader->input->ended_runs += !run->ended;
	run->ended = true;
	run->end = *row;
}

static void add_count(struct loader *loader, const struct trace_count *row)
{
	struct run *run = current_run(loader);
	size_t known = run->counts.count;
	struct run_count *count = intern_item(
		&run->counts, { add_text(loader, row->name), (row->flags & COUNT_IS_METRIC) != 0 });
	double value = trace_real_of(row->value);

	if (run->counts.count == known && !isnan(count->value))
		return;
	count->unit = add_text(loader, row->unit);
	// The bound keeps the squares of a variance finite.
	count->value = row->flags & COUNT_IS_KNOWN && fabs(value) < 0x1p128 ? value : NAN;
}

// Returns the profile's id for the row, if other rows may refer to it.
static uint32_t add_row(struct loader *loader, const struct trace_chunk *chunk, uint32_t index)
{
	switch (chunk->table) {
	case TRACE_EVENTS:
		return add_event(loader, &chunk->events[index]);
	case TRACE_THREADS:
		return add_thread(loader, &chunk->threads[index]);
	case TRACE_OBJECTS:
		return add_object(loader, &chunk->objects[index]);
	case TRACE_FUNCTIONS:
		return add_function(loader, &chunk->functions[index]);
	case TRACE_LOCATIONS:
		return add_location(loader, &chunk->locations[index]);
	case TRACE_STACKS:
		return add_stack(loader, &chunk->stacks[index]);
	case TRACE_PROCESSES:
		add_process(loader, chunk->processes[index]);
		break;
	case TRACE_MAPPINGS:
		add_mapping(loader, &chunk->mappings[index]);
		break;
	case TRACE_LATE_NAMES:
		add_late_name(loader, &chunk->late_names[index]);
		break;
	case TRACE_SOURCES:
		add_source(loader, &chunk->sources[index]);
		break;
	case TRACE_LOSSES:
		add_loss(loader, &chunk->losses[index]);
		break;
	case TRACE_NOTES:
		vector_push(&current_run(loader)->notes,
			    add_text(loader, chunk->notes[index].text));
		break;
	case TRACE_COUNTS:
		add_count(loader, &chunk->counts[index]);
		break;
	case TRACE_ENDS:
		add_end(loader, &chunk->ends[index]);
		break;
	default:
		break;
	}
	return NO_ID;
}

void loader_add_chunk(struct loader *loader, const struct trace_chunk *chunk)
{
	if (chunk->starts_segment)
		start_segment(loader, chunk);
	if (chunk->table == TRACE_SAMPLES) {
		add_samples(loader, chunk->samples, chunk->count);
		return;
	}
	for (uint32_t i = 0; i < chunk->count; i++) {
		uint32_t id = add_row(loader, chunk, i);

		if (id != NO_ID)
			*vector_slot(&loader->ids_plus_one[chunk->table], chunk->first_id + i) =
				id + 1;
	}
}

void loader_settle(struct loader *loader)
{
	join_groups(loader);
	apply_late_names(loader);
}

static struct error *read_trace(struct loader *loader, int fd)
{
	AUTO(reader_close) struct reader *reader = NULL;

	TRY(reader_open(fd, &reader));
	for (;;) {
		const struct trace_chunk *chunk;

		TRY(reader_next(reader, &chunk));
		if (!chunk)
			break;
		loader_add_chunk(loader, chunk);
	}
	loader_settle(loader);
	loader->input->size = reader_size(reader);
	loader->input->version = reader_version(reader);
	loader->input->damage = *reader_damage(reader);
	return NULL;
}

struct error *profile_load(struct profile *profile, int fd, const char *name,
			   const struct selection *selection)
{
	AUTO(loader_destroy) struct loader *loader = loader_create(profile, name, selection);

	return error_wrap(read_trace(loader, fd), "cannot read %s", name);
}
