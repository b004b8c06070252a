// The recorder finds Python in the mappings that it is sent, and answers in the region with the
// layout. The library keeps a copy of that, which also serves the children of a fork.
#include "preload/python.h"

#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>

#include "runtimes/python/walk.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern char _PyRuntime[] __attribute__((weak, visibility("default")));

static struct python_memo memo; // A signal handler has no argument through which it could come.

struct output {
	struct message_writer *writer;
	pid_t tid;
	uint64_t size; // So far.
	uint8_t *page;
	struct page_link *link;
	bool is_full;
};

// The kernel does the copying, so that a bad address is an error and not a crash.
static bool python_read(const struct python_walk *walk, void *out, uint32_t size, uint64_t address)
{
	const struct output *output = walk->context;
	struct iovec to = { out, size }, from = { (void *)address, size };

	return KERNEL(process_vm_readv, output->tid, (long)&to, 1, (long)&from, 1) == size;
}

static bool python_write(const struct python_walk *walk, const void *piece, uint32_t size)
{
	struct output *output = walk->context;

	for (uint32_t done = 0, part; done < size && !output->is_full; done += part) {
		uint32_t used = output->size % REGION_PAGE_SIZE;

		if (!used && !(output->page = message_add_page(output->writer, &output->link))) {
			output->is_full = true;
			break;
		}
		part = MIN(size - done, REGION_PAGE_SIZE - used);
		memcpy(output->page + used, (const uint8_t *)piece + done, part);
		output->link->address = PYTHON_CAPTURE_ADDRESS + output->size - used;
		output->link->size = used + part;
		output->size += part;
	}
	return !output->is_full;
}

static struct python_slot *own_slot(void)
{
	return &library.region->pythons[library.process.outer_pid % REGION_PYTHON_SLOTS];
}

void python_forget_answer(void)
{
	uint32_t earlier_program = library.process.outer_pid;

	atomic_compare_exchange_strong(&own_slot()->pid, &earlier_program, 0);
}

// So that it comes before Python has got to its first frame.
void python_hasten_answer(void)
{
	if (_PyRuntime)
		message_wake_recorder();
}

static void take_answer(void)
{
	struct python_slot *slot = own_slot();
	uint32_t pid = library.process.outer_pid;

	if (slot->pid != pid)
		return;
	struct python_target target = slot->target;

	atomic_thread_fence(memory_order_acquire);
	if (slot->pid == pid)
		library.python = target;
}

// Only a thread of a Python process is to need its large stack frame.
__attribute__((noinline)) static uint64_t walk_frames(struct message_writer *writer,
						      const struct sampled_thread *thread)
{
	struct python_target target = library.python;
	struct output output = { .writer = writer, .tid = thread->tid };
	struct python_state state;
	struct python_walk walk = { &target, &memo, &state, &output };

	python_begin(&walk, (uintptr_t)__builtin_thread_pointer(),
		     python_salt(thread->process->pid, writer->message->time));
	for (unsigned steps = 0; steps < PYTHON_MAX_STEPS && python_step(&walk); steps++)
		continue;
	python_end(&walk);
	return state.frame_count;
}

void python_capture(struct message_writer *writer, const struct sampled_thread *thread)
{
	take_answer();
	if (library.python.runtime)
		writer->has_deep_script = walk_frames(writer, thread) > PYTHON_DEEP_STACK;
}
