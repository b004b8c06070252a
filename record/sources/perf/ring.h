// record/sources/perf/ring.h: the reading end of a perf_event mmap ring. One thread per ring.
#pragma once

#include <linux/perf_event.h>

#include "base/bytes.h"

struct ring {
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size; // A power of two.
	uint64_t head, tail;
	uint64_t released; // The tail that the kernel knows of.
	bool was_full; // During this pass, so the kernel may have dropped records.
	byte_buffer joined; // A record that wraps around the end.
};

// `memory` is the control page, whose data_offset and data_size say where the rest is.
void ring_init(struct ring *ring, void *memory);
void ring_deinit(struct ring *ring);

// Starts a pass over what the kernel has written so far.
void ring_begin(struct ring *ring);
// Lends the next record, header included, and gives the previous one's room back to the kernel.
// False at the end of the pass.
bool ring_next(struct ring *ring, struct bytes *record);
