#include "record/sources/perf/ring.h"

#include <limits.h>
#include <string.h>

enum {
	LARGEST_MAPPING_RECORD = PATH_MAX + 256
};

void ring_init(struct ring *ring, void *memory)
{
	struct perf_event_mmap_page *control = memory;

	*ring = (struct ring){
		.control = control,
		.data = (const uint8_t *)memory + control->data_offset,
		.size = control->data_size,
		.head = control->data_tail,
		.tail = control->data_tail,
		.released = control->data_tail,
	};
}

void ring_deinit(struct ring *ring)
{
	vector_free(&ring->joined);
}

void ring_begin(struct ring *ring)
{
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	ring->was_full = false;
}

// The head is read afterwards, so that it covers all that was written before there was room.
static void release(struct ring *ring)
{
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
	uint64_t filled =
		__atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) - ring->released;

	ring->was_full |=
		ring->tail != ring->released && filled + LARGEST_MAPPING_RECORD > ring->size;
	ring->released = ring->tail;
}

bool ring_next(struct ring *ring, struct bytes *record)
{
	size_t start = ring->tail & (ring->size - 1);
	struct perf_event_header header;

	release(ring);
	if (ring->head - ring->tail < sizeof(header))
		return false;
	// Records are aligned to the header's size, so a header never wraps.
	memcpy(&header, ring->data + start, sizeof(header));
	if (header.size < sizeof(header) || header.size > ring->head - ring->tail)
		return false;
	ring->tail += header.size;

	size_t before_end = ring->size - start;

	*record = (struct bytes){ ring->data + start, header.size };
	if (header.size > before_end) {
		ring->joined.count = 0;
		buffer_append(&ring->joined, ring->data + start, before_end);
		buffer_append(&ring->joined, ring->data, header.size - before_end);
		*record = buffer_bytes(&ring->joined);
	}
	return true;
}
