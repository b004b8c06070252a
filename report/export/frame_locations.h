// report/export/frame_locations.h: leads from a view's frames, which are only names, back to the
// code and the addresses that they stand for.
#pragma once

#include "profile/view.h"

typedef VECTOR(struct frame_location) frame_location_list;

// Replaces the list's contents with the bucket's frames, innermost first.
void frame_locations_of(const struct view *view, const struct view_bucket *bucket,
			frame_location_list *locations);

static inline const struct profile_function *
frame_location_function(const struct profile *profile, const struct frame_location *at)
{
	return &profile->functions.items[profile->locations.items[at->location].function];
}

struct process_mapping {
	uint32_t object, run, process;
	uint64_t time, address, size, offset;
};

// Every run's mappings, sorted for searching.
typedef VECTOR(struct process_mapping) process_mapping_list;

process_mapping_list process_mappings_of(const struct profile *profile);
// The mapping through which a thread saw a location at that time, or NULL. Not for placeholders.
const struct process_mapping *process_mappings_find(const process_mapping_list *mappings,
						    const struct profile *profile,
						    const struct frame_location *at,
						    uint32_t thread, uint64_t time);

static inline bool process_mapping_holds(const struct process_mapping *mapping, uint64_t offset)
{
	return offset >= mapping->offset && offset - mapping->offset < mapping->size;
}

static inline uint64_t process_mapping_address(const struct process_mapping *mapping,
					       uint64_t offset)
{
	return mapping->address + (offset - mapping->offset);
}
