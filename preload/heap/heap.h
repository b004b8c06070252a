// preload/heap/heap.h: the part of the library that samples allocations, for `record --heap`.
//
// It stands in front of the program's allocator. Each thread counts the bytes that it allocates,
// and at random points of that count sends the block and its stack to the recorder. Such a block is
// marked, and its free is reported too. Any other call costs an addition or a test of one bit, and
// then a jump to the allocator.
#pragma once

#include <stdlib.h>

#include "preload/heap/marks.h"
#include "preload/heap/object_range.h"
#include "preload/library.h"

// clang-format off
#define EACH_HEAP_FUNCTION(DO) \
	DO(malloc) DO(calloc) DO(realloc) DO(free) DO(posix_memalign) DO(aligned_alloc) DO(memalign) \
	DO(valloc) DO(pvalloc) DO(mmap) DO(munmap) DO(mremap)
// clang-format on

enum {
	SITE_COUNT = 1024
};

// How many samples one place in the program has had, in a second and in the one before it.
struct site {
	_Atomic uint32_t second, count, earlier_count;
};

struct heap {
	struct heap_functions {
		EACH_HEAP_FUNCTION(DECLARE_NEXT)
	} next;
	struct object_range allocator; // The object that has the next malloc.
	enum omission unseen; // What the wrappers miss in this program, or OMISSION_LIMIT.
	bool is_sampled;
	atomic_bool has_mapped; // The program has, anonymously.
	struct site sites[SITE_COUNT];
};

struct heap_counter {
	uint64_t bytes; // And one for each allocation, so that an empty one has a chance too.
	uint64_t next_sample; // 0 until it has been drawn.
	uint64_t random;
};

// The wrappers have no argument through which these could be passed.
extern __attribute__((visibility("hidden"))) struct heap heap;
extern THREAD_LOCAL struct heap_counter heap_counter;

// In start.c. A wrapper may be called before the library's constructor.
void heap_find_functions(void);
#define HEAP_NEXT(name) \
	((typeof(name) *)(heap.next.name ?: (heap_find_functions(), heap.next.name)))

// In optional.c.
void heap_find_optional_functions(void);

// In report.c. None of them changes errno.
void heap_report_allocation(void *block, size_t size); // Once heap_count has said so.
void heap_report_free(void *block); // Of a marked one, before it is freed.
// Another thread may have been given the old memory since the call began, at `began` (heap_now).
void heap_report_release(enum message_kind kind, struct heap_range old, uint64_t began);
void heap_report_mapping(void *address, size_t size, struct heap_range old, uint64_t began);

static inline uint64_t heap_now(void)
{
	return library.is_active ? library.region->next_sequence : 0;
}

// True if the allocation may have to be sampled.
static inline bool heap_count(size_t size)
{
	heap_counter.bytes += size + 1;
	return __builtin_expect(heap_counter.bytes >= heap_counter.next_sample, false);
}

// `bytes_before` is the counter from before the call. If it has moved, the allocator has called
// another of the wrappers, which has counted the block.
static inline void *heap_count_block(void *block, size_t size, uint64_t bytes_before)
{
	if (block && heap_counter.bytes == bytes_before && heap_count(size))
		heap_report_allocation(block, size);
	return block;
}

#define RETURN_COUNTED(size, call)                           \
	do {                                                 \
		uint64_t before = heap_counter.bytes;        \
                                                             \
		return heap_count_block(call, size, before); \
	} while (0)

static inline void heap_before_free(void *block)
{
	if (__builtin_expect(is_marked(block), false))
		heap_report_free(block);
}
