// The allocation functions that every C library has.
#include <malloc.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "preload/heap/heap.h"

// Apart from the wrappers, so that those need no frame on their usual way.
__attribute__((noinline)) static void *allocate_and_report(size_t size)
{
	void *block = HEAP_NEXT(malloc)(size);

	// Absurd sizes would make the count wrap around, and never reach the next sample.
	if (block)
		heap_report_allocation(block, size);
	else
		heap_counter.bytes -= size + 1;
	return block;
}

__attribute__((noinline)) static void report_and_free(void *block)
{
	heap_before_free(block);
	HEAP_NEXT(free)(block);
}

// A thread's first call takes the slow way, which finds the next malloc.
EXPORTED void *malloc(size_t size)
{
	if (heap_count(size))
		return allocate_and_report(size);
	return ((typeof(malloc) *)heap.next.malloc)(size);
}

EXPORTED void free(void *block)
{
	if (__builtin_expect(is_marked(block) || !heap.next.free, false))
		report_and_free(block);
	else
		((typeof(free) *)heap.next.free)(block);
}

EXPORTED void *calloc(size_t count, size_t size)
{
	RETURN_COUNTED(count * size, HEAP_NEXT(calloc)(count, size));
}

// Whether the old block is gone is known only after the call, when another thread may have it.
__attribute__((noinline)) static void *reallocate_marked(void *old, size_t size)
{
	uint64_t began = heap_now(), before = heap_counter.bytes;
	struct heap_range range = { (uintptr_t)old, 0 };

	mark_clear(old);

	void *block = HEAP_NEXT(realloc)(old, size);

	if (!block && size)
		mark_set((void *)range.address);
	else
		heap_report_release(MESSAGE_FREED, range, began);
	return heap_count_block(block, size, before);
}

EXPORTED void *realloc(void *old, size_t size)
{
	if (__builtin_expect(is_marked(old), false))
		return reallocate_marked(old, size);
	RETURN_COUNTED(size, HEAP_NEXT(realloc)(old, size));
}

// glibc's does the same. Another allocator's would not pass through realloc.
EXPORTED void *reallocarray(void *old, size_t count, size_t size)
{
	if (!__builtin_mul_overflow(count, size, &size))
		return realloc(old, size);
	errno = ENOMEM;
	return NULL;
}

EXPORTED int posix_memalign(void **out, size_t alignment, size_t size)
{
	uint64_t before = heap_counter.bytes;
	int failure = HEAP_NEXT(posix_memalign)(out, alignment, size);

	if (!failure)
		heap_count_block(*out, size, before);
	return failure;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
	RETURN_COUNTED(size, HEAP_NEXT(aligned_alloc)(alignment, size));
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
	RETURN_COUNTED(size, HEAP_NEXT(memalign)(alignment, size));
}

EXPORTED void *valloc(size_t size)
{
	RETURN_COUNTED(size, HEAP_NEXT(valloc)(size));
}

EXPORTED void *pvalloc(size_t size)
{
	RETURN_COUNTED(size, HEAP_NEXT(pvalloc)(size));
}

// What the allocator maps is counted when it hands that out.
static bool is_of_program(const void *caller)
{
	return heap.is_sampled && !object_range_has(heap.allocator, caller);
}

// A mapping that cannot be accessed only reserves addresses.
EXPORTED void *mmap(void *wanted, size_t size, int protection, int flags, int fd, off_t offset)
{
	uint64_t began = heap_now();
	void *address = HEAP_NEXT(mmap)(wanted, size, protection, flags, fd, offset);

	if (address == MAP_FAILED || !is_of_program(__builtin_return_address(0)))
		return address;
	if (flags & MAP_ANONYMOUS && protection != PROT_NONE)
		heap_report_mapping(address, size, (struct heap_range){ 0 }, began);
	else if (flags & MAP_FIXED && heap.has_mapped)
		heap_report_release(MESSAGE_UNMAPPED,
				    (struct heap_range){ (uintptr_t)address, size }, began);
	return address;
}

EXPORTED typeof(mmap64) mmap64 __attribute__((alias("mmap")));

EXPORTED int munmap(void *address, size_t size)
{
	uint64_t began = heap_now();
	int result = HEAP_NEXT(munmap)(address, size);

	if (result == 0 && heap.has_mapped && is_of_program(__builtin_return_address(0)))
		heap_report_release(MESSAGE_UNMAPPED,
				    (struct heap_range){ (uintptr_t)address, size }, began);
	return result;
}

// Only the recorder knows whether the old mapping was anonymous.
EXPORTED void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
	va_list rest;

	va_start(rest, flags);

	uint64_t began = heap_now();
	void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
	void *address = HEAP_NEXT(mremap)(old, old_size, size, flags, wanted);

	va_end(rest);
	if (address != MAP_FAILED && heap.has_mapped && is_of_program(__builtin_return_address(0)))
		heap_report_mapping(address, size, (struct heap_range){ (uintptr_t)old, old_size },
				    began);
	return address;
}
