#include "report/export/frame_locations.h"

#include <sys/param.h>

#include "profile/sources.h"

enum {
	// Of one object in one process. It keeps a search short, whatever the trace holds.
	MAX_MAPPINGS_TRIED = 256
};

// Adds a site for each frame that the view made of the stack, as yet without the frame.
static void add_sites(const struct view *view, uint32_t stack, frame_location_list *locations)
{
	const struct profile *profile = view->profile;

	if (stack < FIRST_STACK_ID)
		vector_push(locations, (struct frame_location){ .location = NO_ID });
	for (; stack >= FIRST_STACK_ID; stack = profile->stacks.items[stack].parent) {
		uint32_t location = profile->stacks.items[stack].location;
		bool expands = location != NO_ID && view->inlining != INLINING_NONE;
		uint32_t levels = expands ? source_depth(profile, location) : 1;

		for (uint32_t depth = MAX(levels, 1); depth--;)
			vector_push(locations, (struct frame_location){ .location = location,
									.depth = depth });
	}
	if (stack >= ROOT_STACK_TRUNCATED)
		vector_push(locations, (struct frame_location){ .location = NO_ID });
}

void frame_locations_of(const struct view *view, const struct view_bucket *bucket,
			frame_location_list *locations)
{
	size_t shown = 0;

	locations->count = 0;
	add_sites(view, view_bucket_of(view, bucket)->key.stack, locations);
	for (uint32_t node = bucket->node; node != ROOT_NODE; node = view->nodes.items[node].parent)
		shown++;

	size_t cut = locations->count - shown; // By --charge-to.
	uint32_t node = bucket->node;

	for (size_t i = 0; i < shown; i++, node = view->nodes.items[node].parent) {
		locations->items[i] = locations->items[cut + i];
		locations->items[i].frame = view_frame_at(view, node);
	}
	locations->count = shown;
}

static int compare_owners(const struct placement *a, const struct placement *b)
{
	if (a->object != b->object)
		return COMPARE(a->object, b->object);
	return COMPARE(a->run, b->run) ?: COMPARE(a->process, b->process);
}

static int compare_placements(const void *left, const void *right)
{
	const struct placement *a = left, *b = right;

	return compare_owners(a, b) ?: COMPARE(a->time, b->time);
}

placement_list placements_of(const struct profile *profile)
{
	placement_list placements = { 0 };

	for (uint32_t run = 0; run < profile->runs.count; run++) {
		vector_each (mapping, &profile->runs.items[run].mappings) {
			struct placement placement = {
				.object = mapping->key.object,
				.run = run,
				.process = mapping->key.process,
				.time = mapping->key.time,
				.address = mapping->key.address,
				.size = mapping->key.size,
				.offset = mapping->key.offset,
			};

			vector_push(&placements, placement);
		}
	}
	vector_sort(&placements, compare_placements);
	return placements;
}

static size_t count_up_to(const placement_list *placements, const struct placement *limit)
{
	size_t low = 0, high = placements->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_placements(&placements->items[middle], limit) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct placement *placements_find(const placement_list *placements,
					const struct profile *profile,
					const struct frame_location *frame_location,
					uint32_t thread, uint64_t time)
{
	const struct location *location = &profile->locations.items[frame_location->location];
	struct placement wanted = {
		.object = frame_location_function(profile, frame_location)->key.object,
		.run = profile->threads.items[thread].key.run,
		.process = profile->threads.items[thread].key.process,
		.time = time,
	};
	size_t end = count_up_to(placements, &wanted);

	for (size_t back = 1; back <= MIN(end, MAX_MAPPINGS_TRIED); back++) {
		const struct placement *placement = &placements->items[end - back];

		if (compare_owners(placement, &wanted))
			break;
		if (placement_holds(placement, location->key.offset - location->key.is_return))
			return placement;
	}
	return NULL;
}
