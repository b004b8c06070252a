// report/export/frame_locations.h: leads from a view's frames, which are only names, back to the
// code and the addresses that they stand for.
#pragma once

#include "profile/view.h"

typedef VECTOR(struct frame_location) frame_location_list;

// Replaces the list's contents with the cell's frames, innermost first.
void frame_locations_of(const struct view *view, const struct view_bucket *bucket,
			frame_location_list *locations);

static inline const struct profile_function *
frame_location_function(const struct profile *profile, const struct frame_location *frame_location)
{
	return &profile->functions
			.items[profile->locations.items[frame_location->location].function];
}

struct placement {
	uint32_t object, run, process;
	uint64_t time, address, size, offset;
};

// Every run's mappings, sorted for searching.
typedef VECTOR(struct placement) placement_list;

placement_list placements_of(const struct profile *profile);
// The mapping through which a thread saw a site at that time, or NULL. Not for placeholders.
const struct placement *placements_find(const placement_list *placements,
					const struct profile *profile,
					const struct frame_location *frame_location,
					uint32_t thread, uint64_t time);

static inline bool placement_holds(const struct placement *placement, uint64_t offset)
{
	return offset >= placement->offset && offset - placement->offset < placement->size;
}

static inline uint64_t placement_address(const struct placement *placement, uint64_t offset)
{
	return placement->address + (offset - placement->offset);
}
