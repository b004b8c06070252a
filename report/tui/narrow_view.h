// report/tui/narrow_view.h: the part of a view that the user of the browser has chosen to see.
#pragma once

#include "profile/view.h"

struct view_zoom {
	bool has_thread;
	uint32_t tid;
	char *object; // Or NULL.
	bool hides_native; // As --no-native does.
};

// Makes a view of one event. It borrows all but its frames, nodes and buckets from `whole`, and
// keeps their ids.
void narrow_view_init(struct view *narrow, const struct view *whole, uint32_t event,
		      const struct view_zoom *zoom);
void narrow_view_deinit(struct view *narrow); // Accepts all zeros.
