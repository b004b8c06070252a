#include "preload/heap/marks.h"

#include <sys/mman.h>

#include "preload/kernel.h"

enum {
	BITMAP_SIZE = BITMAP_SPAN / MARK_ALIGNMENT / MARKS_PER_WORD * sizeof(mark_word)
};

_Atomic(mark_word *) mark_bitmaps[BITMAP_COUNT];
atomic_uint
	mark_counts[MARK_COUNTS]; // In a child of fork they are too high, which only costs time.

static mark_word *add_bitmap(const void *block)
{
	mark_word *other = NULL;
	long start = KERNEL(mmap, 0, BITMAP_SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);

	if (start < 0)
		return NULL;
	KERNEL(madvise, start, BITMAP_SIZE, MADV_WIPEONFORK);
	KERNEL(madvise, start, BITMAP_SIZE, MADV_NOHUGEPAGE);
	KERNEL(madvise, start, BITMAP_SIZE, MADV_DONTDUMP);
	if (atomic_compare_exchange_strong(mark_bitmap_of(block), &other, (mark_word *)start))
		return (mark_word *)start;
	KERNEL(munmap, start, BITMAP_SIZE);
	return other;
}

bool mark_set(const void *block)
{
	mark_word *bitmap = atomic_load(mark_bitmap_of(block)) ?: add_bitmap(block);

	if (!bitmap)
		return false;
	++*mark_count_of(block);
	*mark_word_of(bitmap, block) |= mark_bit_of(block);
	return true;
}

void mark_clear(const void *block)
{
	*mark_word_of(*mark_bitmap_of(block), block) &= ~mark_bit_of(block);
	--*mark_count_of(block);
}
