#include "report/export/frame_locations.h"

#include <sys/param.h>

enum {
	// Of one object in one process. It keeps a search short, whatever the trace holds.
	MAX_MAPPINGS_TRIED = 256
};

void frame_locations_of(const struct view *view, const struct view_bucket *bucket,
			frame_location_list *locations)
{
	struct frame_iterator frames = view_frames_of(view, bucket);
	struct frame_location frame;

	locations->count = 0;
	while (frame_iterator_next(&frames, &frame))
		vector_push(locations, frame);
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
