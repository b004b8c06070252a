// A thread's own stack is copied up to its top. But the thread may be on another: that of a signal
// handler, or of a coroutine. Its callers may then be on its own stack, so that is copied too, from
// the lowest address to which a register or a word of the other stack points.
#include "preload/stack.h"

#include <sys/param.h>
#include <sys/uio.h>

#include "preload/python.h"

enum {
	RED_ZONE = 128, // A function may keep data this far below the stack pointer.
	MAX_COPY = MAX_MESSAGE_PAGES * REGION_PAGE_SIZE,
	MAX_UNKNOWN_STACK = 128 << 10, // Its top is not known.
};

struct copier {
	struct message_writer *writer;
	const struct sampled_thread *thread;
	bool seeks_callers;
	uintptr_t callers; // The lowest such address in the thread's own stack.
};

static void seek_callers(struct copier *copier, const uint64_t *words, size_t count)
{
	const struct sampled_thread *thread = copier->thread;
	uintptr_t bottom = MAX(thread->stack_bottom, thread->stack_top - MAX_COPY / 2);

	for (size_t i = 0; i < count; i++) {
		if (words[i] >= bottom && words[i] < copier->callers)
			copier->callers = words[i];
	}
}

// The kernel does the copying, so that a bad address is an error and not a crash.
static void copy_range(struct copier *copier, uintptr_t sp, uintptr_t end, bool skips_holes)
{
	uintptr_t at = (sp - RED_ZONE) & -sizeof(uint64_t);
	struct page_link *link = NULL;
	uint8_t *page = NULL;

	end = MIN(end, at + MAX_COPY);
	for (size_t size; at < end; at += size) {
		size = MIN(end - at, REGION_PAGE_SIZE - at % REGION_PAGE_SIZE);
		page = page ?: message_add_page(copier->writer, &link);
		if (!page) {
			copier->writer->message->is_cut =
				copier->writer->page_count < MAX_MESSAGE_PAGES;
			return;
		}
		struct iovec to = { page, size }, from = { (void *)at, size };

		if (KERNEL(process_vm_readv, copier->thread->tid, (long)&to, 1, (long)&from, 1) <=
		    0) {
			if (!skips_holes && at >= sp)
				return;
			continue;
		}
		link->address = at;
		link->size = size;
		if (copier->seeks_callers)
			seek_callers(copier, (const uint64_t *)page, size / sizeof(uint64_t));
		page = NULL;
	}
}

void stack_copy(struct message_writer *writer, const struct sampled_thread *thread, uintptr_t sp,
		const stack_t *signal_stack)
{
	struct copier copier = { writer, thread, .callers = thread->stack_top };
	uintptr_t signal_bottom = (uintptr_t)signal_stack->ss_sp;
	bool is_in_handler = sp - signal_bottom < signal_stack->ss_size;

	python_capture(writer, thread);
	if (!is_in_handler && sp >= thread->stack_bottom && sp < thread->stack_top) {
		copy_range(&copier, sp, thread->stack_top, true);
		return;
	}
	copier.seeks_callers = true;
	seek_callers(&copier, writer->message->registers, MAX_MESSAGE_REGISTERS);
	copy_range(&copier, sp,
		   is_in_handler ? signal_bottom + signal_stack->ss_size : sp + MAX_UNKNOWN_STACK,
		   false);
	copier.seeks_callers = false;
	if (copier.callers < thread->stack_top)
		copy_range(&copier, copier.callers, thread->stack_top, true);
}
