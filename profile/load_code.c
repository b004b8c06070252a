// profile/load_code.c: loads objects, functions, locations and the stacks that are made of them.
#include <sys/param.h>

#include "profile/loader.h"

uint32_t load_object(struct loader *loader, const struct trace_object *row)
{
	struct profile_object object = { .key = {
						 .kind = row->kind <= OBJECT_SCRIPT
								 ? row->kind
								 : OBJECT_UNKNOWN,
						 .path = add_text(loader, row->path),
						 .build_id = add_bytes(loader, row->build_id),
						 .content_hash =
							 add_bytes(loader, row->content_hash),
					 } };

	if (object.key.kind == OBJECT_JIT || object.key.kind == OBJECT_UNKNOWN) {
		object.key.scope = loader->run;
		object.key.process = row->process;
	} else if (object_is_kernel(&object)) {
		object.key.scope = current_run(loader)->first_input; // It moves with each boot.
	}

	struct profile_object *known = intern_item(&loader->profile->objects, object.key);

	known->flags |= row->flags;
	known->is_imported |= run_is_imported(current_run(loader));
	if (row->loads.size)
		known->loads = add_bytes(loader, row->loads);
	if (row->modified && (!known->modified || row->modified < known->modified))
		known->modified = row->modified;
	return known - loader->profile->objects.items;
}

void load_mapping(struct loader *loader, const struct trace_mapping *row)
{
	uint32_t object = resolve(loader, TRACE_OBJECTS, row->object);

	if (object != NO_ID)
		intern_id(&current_run(loader)->mappings, { row->time, row->address, row->size,
							    row->offset, row->process, object });
}

uint32_t load_function(struct loader *loader, const struct trace_function *row)
{
	uint32_t object = resolve(loader, TRACE_OBJECTS, row->object);
	uint32_t name = add_text(loader, row->name), file = add_text(loader, row->file);

	if (object == NO_ID)
		return NO_ID;
	return intern_id(&loader->profile->functions,
			 { row->start, row->size, object, name, file, 0 });
}

// A segment's locations and stacks are distinct, so looking for equal ones, which is half the cost
// of loading, can wait until there is a second segment.
void start_merging_code(struct profile *profile)
{
	if (profile->merges_code)
		return;
	profile->merges_code = true;
	intern_index(&profile->locations);
	for (uint32_t id = FIRST_STACK_ID; id < profile->stacks.count; id++)
		child_index_child(&profile->stack_child_index, profile->stacks.items[id].parent,
				  profile->stacks.items[id].location, id);
}

// Returns where the profile's ids for the chunk's rows go.
static uint32_t *make_room_for_ids(struct loader *loader, const struct trace_chunk *chunk)
{
	vector_resize(&loader->ids_plus_one[chunk->table], (size_t)chunk->first_id + chunk->count);
	return loader->ids_plus_one[chunk->table].items + chunk->first_id;
}

// Its function is NO_ID if the row refers to none.
static struct location_key location_key_of(const struct loader *loader,
					   const struct trace_location *row)
{
	uint32_t function = resolve(loader, TRACE_FUNCTIONS, row->function);

	if (function == NO_ID)
		return (struct location_key){ .function = NO_ID };
	if (function_is_script(loader->profile, function))
		return (struct location_key){ script_offset(function, row->offset),
					      .function = function };
	return (struct location_key){ loader->profile->functions.items[function].key.start +
					      row->offset,
				      function, row->is_return != 0, row->is_interpreter != 0 };
}

static uint32_t add_location(struct profile *profile, struct location_key key)
{
	struct profile_location location = { key, key.function };
	uint32_t fresh = profile->locations.count;

	if (key.function == NO_ID)
		return NO_ID;
	if (!profile->merges_code) {
		vector_push(&profile->locations, location);
		return fresh;
	}
	uint32_t id = intern_id(&profile->locations, key);

	if (id == fresh)
		profile->locations.items[id] = location;
	return id;
}

// Each segment repeats most locations. They are looked up in batches, so as to wait for memory
// once.
void load_locations(struct loader *loader, const struct trace_chunk *chunk)
{
	uint32_t *ids_plus_one = make_room_for_ids(loader, chunk);

	for (size_t first = 0; first < chunk->count; first += INTERN_BATCH) {
		struct location_key keys[INTERN_BATCH];
		size_t batch = MIN(chunk->count - first, INTERN_BATCH);

		for (size_t i = 0; i < batch; i++) {
			keys[i] = location_key_of(loader, &chunk->locations[first + i]);
			loader->has_interpreter |= keys[i].is_interpreter;
		}
		if (loader->profile->merges_code)
			intern_prefetch(&loader->profile->locations, keys, batch);
		for (size_t i = 0; i < batch; i++)
			ids_plus_one[first + i] = add_location(loader->profile, keys[i]) + 1;
	}
}

static bool is_left_out(const struct loader *loader, uint32_t location)
{
	const struct profile *profile = loader->profile;

	if (loader->query->frames == FRAMES_OF_SCRIPTS)
		return location == NO_ID ||
		       !function_is_script(profile, profile->locations.items[location].function);
	return loader->has_interpreter && loader->query->frames == FRAMES_BUT_INTERPRETERS &&
	       location != NO_ID && profile->locations.items[location].key.is_interpreter;
}

static uint32_t add_stack(struct loader *loader, const struct trace_stack *row)
{
	struct profile *profile = loader->profile;
	uint32_t parent = resolve(loader, TRACE_STACKS, row->parent);
	uint32_t location = resolve(loader, TRACE_LOCATIONS, row->location);

	if (parent == NO_ID || (row->location && location == NO_ID))
		return NO_ID;
	if (is_left_out(loader, location))
		return parent;

	struct profile_stack caller = profile->stacks.items[parent];
	uint32_t fresh = profile->stacks.count;

	if (caller.depth >= TRACE_MAX_DEPTH)
		return NO_ID;

	bool may_be_known = profile->merges_code && loader->pass == PASS_ONLY;
	uint32_t id = may_be_known ? child_index_child(&profile->stack_child_index, parent,
						       location, fresh)
				   : fresh;

	if (id == fresh)
		vector_push(
			&profile->stacks,
			(struct profile_stack){ parent, location, caller.depth + 1, caller.root });
	return id;
}

// Unless stacks are being merged or some were lost, the profile's id for one is the segment's.
static ALWAYS_INLINE void prefetch_stack(const struct loader *loader, const struct trace_stack *row)
{
	prefetch_id(loader, TRACE_STACKS, row->parent);
	prefetch_id(loader, TRACE_LOCATIONS, row->location);
	if (row->parent < loader->profile->stacks.count)
		__builtin_prefetch(&loader->profile->stacks.items[row->parent]);
}

void load_stacks(struct loader *loader, const struct trace_chunk *chunk)
{
	uint32_t *ids_plus_one = make_room_for_ids(loader, chunk);

	for (uint32_t i = 0; i < chunk->count; i++) {
		if (i + PREFETCH_DISTANCE < chunk->count)
			prefetch_stack(loader, &chunk->stacks[i + PREFETCH_DISTANCE]);
		ids_plus_one[i] = add_stack(loader, &chunk->stacks[i]) + 1;
	}
}

void load_late_name(struct loader *loader, const struct trace_late_name *row)
{
	uint32_t id = resolve(loader, TRACE_FUNCTIONS, row->function);

	if (id == NO_ID)
		return;

	const struct profile_function *function = &loader->profile->functions.items[id];
	uint64_t offset = function->key.start + row->offset;

	intern_item(&loader->late_names, { function->key.object, offset })->function = id;
}

void apply_late_names(struct loader *loader)
{
	if (!loader->late_names.items)
		return;
	for (size_t id = loader->first_location; id < loader->profile->locations.count; id++) {
		struct profile_location *location = &loader->profile->locations.items[id];
		const struct profile_function *old =
			&loader->profile->functions.items[location->function];
		uint32_t late =
			intern_find(&loader->late_names, { old->key.object, location->key.offset });

		if (late != NO_ID && !old->key.name)
			location->function = loader->late_names.items[late].function;
	}
}

void load_source(struct loader *loader, const struct trace_source *row)
{
	uint32_t object = resolve(loader, TRACE_OBJECTS, row->object);

	if (object == NO_ID)
		return;

	struct profile_source *source =
		intern_item(&loader->profile->sources, { row->offset, object, row->depth });

	source->function = add_text(loader, row->function);
	source->file = add_text(loader, row->file);
	source->line = row->line;
	loader->profile->objects.items[object].has_sources = true;
}
