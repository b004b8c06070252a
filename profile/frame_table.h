// profile/frame_table.h: makes a view's frames from the profile's locations, as they are first
// needed, and matches each against the filter.
#pragma once

#include "profile/source_labels.h"
#include "profile/view.h"

// A frame that stands in for code that is not known.
enum placeholder {
	PLACEHOLDER_TRUNCATED, // The outermost callers.
	PLACEHOLDER_LOST, // The whole stack.
	PLACEHOLDER_MISSING, // Frames in the middle of a stack.
	PLACEHOLDER_EMPTY, // A stack with no frame, or none that --no-native has left.
};

// A part of `frame_lists`: a real function, then those that were inlined in it.
struct frame_range {
	uint32_t first, count;
};

struct frame_table {
	struct view *view;
	struct filter *filter;
	struct function_name *names; // By function.
	struct source_labels labels;
	uint32_t *object_names; // By object.
	uint32_t *frames_plus_one; // By function, for frames that have no line.
	struct frame_range *ranges; // By location plus one, so that NO_ID has the first.
	VECTOR(uint32_t) frame_lists;
};

// Borrows both. The profile must gain no more functions or locations.
void frame_table_init(struct frame_table *table, struct view *view, struct filter *filter);
void frame_table_deinit(struct frame_table *table);

uint32_t frame_table_placeholder(struct frame_table *table, enum placeholder placeholder);
void frame_table_expand(struct frame_table *table, uint32_t location, struct frame_range *out);

// The frames that a stack's location stands for.
static inline struct frame_range frame_table_at(struct frame_table *table, uint32_t location)
{
	struct frame_range *range = &table->ranges[location + 1];

	if (!range->count)
		frame_table_expand(table, location, range);
	return *range;
}
