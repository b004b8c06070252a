// report/html/page_samples.h: an event's samples, in a size that a browser opens at once.
#pragma once

#include "report/html/page_tasks.h"
#include "report/html/page_tree.h"

// One of the view's events, or the two that wall time is made of.
struct page_event {
	uint32_t parts[2];
	size_t part_count;
	uint32_t allocated; // For `live`, the event whose freed blocks it takes in; or else NO_ID.
};

// Writes into the object that is open. Past `most_samples`, neighbouring samples are merged.
void page_samples_write(struct document *document, const struct page_tree *tree,
			const struct page_tasks *tasks, struct page_event event,
			size_t most_samples);
