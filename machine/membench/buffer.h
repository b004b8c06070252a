// machine/membench/buffer.h: memory to measure, in huge pages where the kernel will give them.
#pragma once

#include "base/error.h"

#define ANY_NODE (-1) // Each page goes near the thread that first writes it.

struct membench_buffer {
	char *data; // Untouched at first, and aligned to a huge page.
	size_t size;
	void *mapping;
};

// Refuses more than is free, rather than be killed for it later. `out` must be all zeros.
MUST_USE struct error *membench_buffer_map(size_t size, int node, struct membench_buffer *out);
// The same without huge pages, and for a size that the user cannot choose.
MUST_USE struct error *membench_buffer_map_small_pages(size_t size, struct membench_buffer *out);
void membench_buffer_unmap(struct membench_buffer *buffer);

uint64_t huge_page_bytes(void); // In the whole process.
