#include "profile/sources.h"

#include "symbolize/dwarf/source.h"

enum {
	MEAN_LEVELS_LIMIT = 32,
	SPARE_LEVELS = 1 << 22,
};

struct code_address {
	uint64_t address, offset;
	uint32_t object;
};

typedef VECTOR(struct code_address) code_address_list;

static struct code_address instruction_at(const struct profile *profile, uint32_t id)
{
	const struct profile_location *location = &profile->locations.items[id];

	return (struct code_address){
		.offset = location->key.offset - location->key.is_return,
		.object = profile->functions.items[location->function].key.object,
	};
}

const struct profile_source *source_at(const struct profile *profile, uint32_t location,
				       uint32_t depth)
{
	struct code_address at = instruction_at(profile, location);
	uint32_t id = intern_find(&profile->sources, { at.offset, at.object, depth });

	return id == NO_ID ? NULL : &profile->sources.items[id];
}

uint32_t source_depth(const struct profile *profile, uint32_t location)
{
	uint32_t depth = 0;

	while (depth < MAX_SOURCE_LEVELS && source_at(profile, location, depth))
		depth++;
	return depth;
}

static int compare_instructions(const void *left, const void *right)
{
	const struct code_address *a = left, *b = right;

	return COMPARE(a->object, b->object) ?: COMPARE(a->address, b->address);
}

static void list_unresolved(const struct profile *profile, code_address_list *out)
{
	for (uint32_t location = 0; location < profile->locations.count; location++) {
		struct code_address at = instruction_at(profile, location);

		if (profile->objects.items[at.object].key.kind == OBJECT_FILE &&
		    !source_at(profile, location, 0) &&
		    profile_elf_address(profile, at.object, at.offset, &at.address))
			vector_push(out, at);
	}
	vector_sort(out, compare_instructions);
}

static void add_answer(struct profile *profile, const struct source_batch *batch,
		       const struct code_address *at)
{
	size_t index = vector_count_up_to(&batch->queries, address, at->address) - 1;
	const struct source_query *query = &batch->queries.items[index];

	for (uint32_t depth = 0; depth < query->count; depth++) {
		const struct source_level *level = &batch->levels.items[query->first + depth];
		struct profile_source *source =
			intern_item(&profile->sources, { at->offset, at->object, depth });

		source->function = level->function;
		source->file = level->file;
		source->line = level->line;
	}
}

struct build profile_build_of(const struct profile *profile, const struct profile_object *object)
{
	return (struct build){
		.path = profile_text(profile, object->key.path),
		.build_id = strings_bytes(&profile->strings, object->key.build_id),
		.content_hash = strings_bytes(&profile->strings, object->key.content_hash),
	};
}

static void resolve_object(struct profile *profile, struct build_search search, bool with_lines,
			   const struct code_address *first, const struct code_address *end)
{
	struct profile_object *object = &profile->objects.items[first->object];
	struct build build = profile_build_of(profile, object);

	if (object->has_sources) // It was packed, so nobody expects its files to be here.
		search.diagnostics = NULL;

	AUTO(build_files_destroy) struct build_files *files = build_files_create(&build, &search);
	SCOPED(source_batch_deinit)
	struct source_batch batch = { .with_lines = with_lines, .strings = &profile->strings };

	for (const struct code_address *at = first; at < end; at++) {
		if (at == first || at->address != at[-1].address)
			vector_push(&batch.queries,
				    (struct source_query){ .address = at->address });
	}
	source_resolve(files, &batch);
	for (const struct code_address *at = first; at < end; at++)
		add_answer(profile, &batch, at);
	object->has_sources |= batch.levels.count > 0;
	object->lacks_sources = !object->has_sources;
	object->is_at_hand = object->has_sources || build_files_binary(files);
}

static void add_script_lines(struct profile *profile)
{
	vector_each (location, &profile->locations) {
		if (!function_is_script(profile, location->function))
			continue;
		const struct profile_function *function =
			&profile->functions.items[location->function];
		struct profile_source *source = intern_item(
			&profile->sources, { location->key.offset, function->key.object, 0 });

		source->function = function->key.name;
		source->file = function->key.file;
		source->line = script_line(location->key.offset);
	}
}

void sources_resolve(struct profile *profile, const struct build_search *search, bool with_lines)
{
	SCOPED(vector_free) code_address_list list = { 0 };
	struct build_search shared = *search;

	shared.debuginfod = &(struct debuginfod_state){ 0 };
	if (with_lines && profile_has_scripts(profile))
		add_script_lines(profile);
	list_unresolved(profile, &list);
	for (size_t first = 0, end = 0; first < list.count; first = end) {
		while (end < list.count && list.items[end].object == list.items[first].object)
			end++;
		resolve_object(profile, shared, with_lines, list.items + first, list.items + end);
	}
}

bool sources_fit_stacks(const struct profile *profile)
{
	if (!profile->sources.count)
		return true;

	AUTO(free)
	uint16_t *depths_plus_one = mem_array(profile->locations.count, sizeof(uint16_t));
	uint64_t levels = 0;

	for (size_t i = FIRST_STACK_ID; i < profile->stacks.count; i++) {
		uint32_t location = profile->stacks.items[i].location;

		if (location == NO_ID)
			continue;
		if (!depths_plus_one[location])
			depths_plus_one[location] = source_depth(profile, location) + 1;
		levels += depths_plus_one[location] - 1;
	}
	return levels <= SPARE_LEVELS + MEAN_LEVELS_LIMIT * profile->stacks.count;
}
