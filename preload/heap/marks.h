// preload/heap/marks.h: a bit for each address at which a block can start, set while that block is
// sampled. It needs no lock and never fills up.
//
// Each GiB of addresses gets its bitmap with its first mark. Only the pages that have had a mark
// take memory, and a child of fork starts with none. Before the bitmaps comes a small table that
// counts the marks by page, which answers for most blocks and stays in the CPU's cache.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	MARK_ALIGNMENT = 8, // The least that allocators give.
	MARKS_PER_WORD = 64,
	BITMAP_SPAN = 1 << 30,
	BITMAP_COUNT = 1 << 18, // For 48 bits. Those above are mostly tags.
	COUNT_SPAN = 4096,
	MARK_COUNTS = 1 << 15, // Pages share them.
};

typedef _Atomic uint64_t mark_word;

extern __attribute__((visibility("hidden"))) _Atomic(mark_word *) mark_bitmaps[BITMAP_COUNT];

extern __attribute__((visibility("hidden"))) atomic_uint mark_counts[MARK_COUNTS];

static inline atomic_uint *mark_count_of(const void *block)
{
	return &mark_counts[(uintptr_t)block / COUNT_SPAN % MARK_COUNTS];
}

static inline _Atomic(mark_word *) *mark_bitmap_of(const void *block)
{
	return &mark_bitmaps[(uintptr_t)block / BITMAP_SPAN % BITMAP_COUNT];
}

static inline mark_word *mark_word_of(mark_word *bitmap, const void *block)
{
	return &bitmap[(uintptr_t)block % BITMAP_SPAN / MARK_ALIGNMENT / MARKS_PER_WORD];
}

static inline uint64_t mark_bit_of(const void *block)
{
	return UINT64_C(1) << (uintptr_t)block / MARK_ALIGNMENT % MARKS_PER_WORD;
}

// Whatever has passed the block from one thread to another has also made its mark visible.
static inline bool is_marked(const void *block)
{
	if (__builtin_expect(!atomic_load_explicit(mark_count_of(block), memory_order_relaxed),
			     true))
		return false;
	mark_word *bitmap = atomic_load_explicit(mark_bitmap_of(block), memory_order_relaxed);

	return bitmap && atomic_load_explicit(mark_word_of(bitmap, block), memory_order_relaxed) &
				 mark_bit_of(block);
}

bool mark_set(const void *block); // False if there is no memory for its bitmap.
void mark_clear(const void *block); // It must be marked.
