// record/sources/preload/omissions.h: tells the user what the library does not sample, and why.
#pragma once

#include "preload/region.h"
#include "record/queue.h"

// Set the first two, and leave the rest zero.
struct omissions {
	struct producer *producer;
	bool has_heap;
	bool has_warned[OMISSION_LIMIT];
};

const char *omission_text(enum omission omission); // It follows the name of a program.
const char *omission_text_for_heap(enum omission omission); // The same, if the heap is sampled.

// Each reason is given once, with the first program that it applies to. Unknown ones are ignored.
// `detail` may be NULL.
void omissions_warn(struct omissions *omissions, uint32_t omission, const char *program,
		    const char *detail);
