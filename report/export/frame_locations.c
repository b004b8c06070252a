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

static int compare_owners(const struct process_mapping *a, const struct process_mapping *b)
{
	if (a->object != b->object)
		return COMPARE(a->object, b->object);
	return COMPARE(a->run, b->run) ?: COMPARE(a->process, b->process);
}

static int compare_mappings(const void *left, const void *right)
{
	const struct process_mapping *a = left, *b = right;

	return compare_owners(a, b) ?: COMPARE(a->time, b->time);
}

process_mapping_list process_mappings_of(const struct profile *profile)
{
	process_mapping_list mappings = { 0 };

	for (uint32_t run = 0; run < profile->runs.count; run++) {
		vector_each (row, &profile->runs.items[run].mappings) {
			struct process_mapping mapping = {
				.object = row->key.object,
				.run = run,
				.process = row->key.process,
				.time = row->key.time,
				.address = row->key.address,
				.size = row->key.size,
				.offset = row->key.offset,
			};

			vector_push(&mappings, mapping);
		}
	}
	vector_sort(&mappings, compare_mappings);
	return mappings;
}

static size_t count_up_to(const process_mapping_list *mappings, const struct process_mapping *limit)
{
	size_t low = 0, high = mappings->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_mappings(&mappings->items[middle], limit) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct process_mapping *process_mappings_find(const process_mapping_list *mappings,
						    const struct profile *profile,
						    const struct frame_location *at,
						    uint32_t thread, uint64_t time)
{
	const struct profile_location *location = &profile->locations.items[at->location];
	struct process_mapping wanted = {
		.object = frame_location_function(profile, at)->key.object,
		.run = profile->threads.items[thread].key.run,
		.process = profile->threads.items[thread].key.process,
		.time = time,
	};
	size_t end = count_up_to(mappings, &wanted);

	for (size_t back = 1; back <= MIN(end, MAX_MAPPINGS_TRIED); back++) {
		const struct process_mapping *mapping = &mappings->items[end - back];

		if (compare_owners(mapping, &wanted))
			break;
		if (process_mapping_holds(mapping, location->key.offset - location->key.is_return))
			return mapping;
	}
	return NULL;
}
