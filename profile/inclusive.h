// profile/inclusive.h: sums the samples that have each frame anywhere in their stacks, for a flat
// view, which has no tree to work that out from later.
#pragma once

#include "profile/frame_table.h"

// The frames that the query does not tell apart. A sample counts once for each group.
struct frame_group {
	struct {
		uint32_t object_name, label, file, line;
	} key;
};

struct frame_group_sum {
	uint32_t frame; // The first of the group.
	bool is_on_path;
	struct weight weight; // In the context that is being summed.
};

// Set `frames`, and leave the rest zero.
struct inclusive {
	struct frame_table *frames;
	INTERN(struct frame_group) groups;
	VECTOR(struct frame_group_sum) sums; // By group.
	VECTOR(uint32_t) frame_groups; // By frame; NO_ID for one that can have no row.
};

// Adds the profile's buckets to the view's inclusive weights. `shown_threads` gives the thread that
// each one is summed under, or NO_ID to leave it out.
void inclusive_add_samples(struct inclusive *inclusive, const uint32_t *shown_threads);
void inclusive_deinit(struct inclusive *inclusive);
