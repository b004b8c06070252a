#include "base/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum {
	HUGE_PAGE = 2 << 20,
	FAST_HEAP = 30 << 20, // glibc keeps no larger block in its heap.
};

// Weak, so that a program's own definition takes its place when it is linked.
__attribute__((weak)) void mem_exhausted(void)
{
	abort();
}

void *mem_check(void *memory)
{
	if (!memory)
		mem_exhausted();
	return memory;
}

static void *with_huge_pages(char *memory, size_t size)
{
	size_t skipped = -(uintptr_t)memory % HUGE_PAGE;

	if (size >= FAST_HEAP)
		madvise(memory + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
	return memory;
}

void mem_expect_large_tables(void)
{
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, FAST_HEAP + HUGE_PAGE);
	mallopt(M_TRIM_THRESHOLD, 2 * FAST_HEAP);
	// The freed block stays in the heap, advised, and later ones are cut from it.
	free(with_huge_pages(mem_check(malloc(FAST_HEAP)), FAST_HEAP));
}

void *mem_zalloc(size_t size)
{
	return mem_array(1, size);
}

void *mem_array(size_t count, size_t item_size)
{
	return with_huge_pages(mem_check(calloc(count ? count : 1, item_size ? item_size : 1)),
			       count * item_size);
}

void *mem_resize(void *items, size_t count, size_t item_size)
{
	return mem_check(reallocarray(items, count ? count : 1, item_size));
}

void *mem_copy(const void *data, size_t size)
{
	char *copy = mem_check(malloc(size + 1));

	if (size)
		memcpy(copy, data, size);
	copy[size] = '\0';
	return copy;
}

char *mem_strdup(const char *text)
{
	return mem_check(strdup(text));
}

char *mem_vprintf(const char *format, va_list arguments)
{
	char *text;

	return mem_check(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *mem_printf(const char *format, ...)
{
	return FORMATTED(format);
}
