// profile/frame_names.h: the names by which a filter or a search finds a frame's function.
#pragma once

#include "profile/view.h"

struct name_visitor {
	void (*visit)(void *context, const char *name);
	void *context;
};

// Visits the frame's label first. A name may come twice.
void frame_visit_names(const struct view *view, const struct frame *frame,
		       struct name_visitor visitor);
