#include "preload/thread.h"

#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <threads.h>

#include "preload/sample.h"
#include "preload/signal_stack.h"

enum {
	// With a guard page. The program's SA_ONSTACK handlers use it too, if they have no other.
	THREAD_MEMORY_SIZE = 256 << 10,
	OUTER_FRAMES_SIZE = 1024, // Those of the C library, above a thread's first function.
};

static struct thread_memory *map_memory(void)
{
	size_t guard = getauxval(AT_PAGESZ);
	long start = KERNEL(mmap, 0, THREAD_MEMORY_SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1);

	if (start < 0)
		return NULL;
	struct thread_memory *memory = (struct thread_memory *)(start + THREAD_MEMORY_SIZE) - 1;

	KERNEL(mprotect, start, guard, PROT_NONE);
	memory->own_stack = (stack_t){ .ss_sp = (void *)(start + guard),
				       .ss_size = (uintptr_t)memory - start - guard };
	memory->thread.timer = memory->child.timer = NO_TIMER;
	memory->next = library.threads;
	while (!atomic_compare_exchange_weak(&library.threads, &memory->next, memory))
		continue;
	return memory;
}

// The list is safe without a lock as long as only one thread at a time takes from it.
struct thread_memory *thread_memory_take(void)
{
	struct thread_memory *memory = NULL;

	if (!atomic_exchange(&library.is_taking_thread, true)) {
		memory = library.free_threads;
		while (memory && !atomic_compare_exchange_weak(&library.free_threads, &memory,
							       memory->next_free))
			continue;
		library.is_taking_thread = false;
	}
	memory = memory ?: map_memory();
	if (!memory)
		message_send_omission(OMITTED_NO_TIMER, NULL);
	return memory;
}

void thread_memory_release(struct thread_memory *memory)
{
	memory->next_free = library.free_threads;
	while (!atomic_compare_exchange_weak(&library.free_threads, &memory->next_free, memory))
		continue;
}

void thread_memory_adopt(struct thread_memory *memory, uintptr_t stack_top, size_t stack_size)
{
	own_memory = memory;
	memory->thread.stack_top = stack_top;
	memory->thread.stack_bottom = stack_top - stack_size;
	memory->destructor_rounds = 0;
	signal_stack_install(memory);
	pthread_setspecific(library.thread_key, memory);
}

void thread_start(struct sampled_thread *thread, struct sampled_process *process, pid_t parent_pid,
		  pid_t parent_tid)
{
	*thread = (struct sampled_thread){ .process = process,
					   .tid = KERNEL(gettid),
					   .timer = NO_TIMER,
					   .stack_bottom = thread->stack_bottom,
					   .stack_top = thread->stack_top };
	if (process->is_nested && !process->outer_pid)
		return;
	struct message_writer writer = message_begin(MESSAGE_START, thread);

	if (writer.message) {
		writer.message->parent_pid = parent_pid;
		writer.message->parent_tid = parent_tid;
		message_send(&writer);
	}
	if (!process->is_nested)
		sample_start_timer(thread);
}

void thread_end(struct sampled_thread *thread)
{
	sample_stop_timer(thread);

	struct message_writer writer = sample_begin_last_message(MESSAGE_THREAD_END, thread);

	if (writer.message)
		message_send(&writer);
}

void thread_on_exit(void *argument)
{
	struct thread_memory *memory = argument;

	// The program's own destructors are to be sampled too.
	if (++memory->destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
		pthread_setspecific(library.thread_key, memory);
		return;
	}
	if (!library.is_active)
		return;
	thread_end(&memory->thread);
	own_memory = NULL;
	if (signal_stack_remove(memory))
		thread_memory_release(memory);
}

static void start_new_thread(struct thread_memory *memory, void *frame)
{
	if (!library_is_active())
		return;
	if (!library.glibc_action.handler)
		sample_claim_signal();
	thread_memory_adopt(memory, (uintptr_t)frame + OUTER_FRAMES_SIZE, memory->stack_size);
	thread_start(&memory->thread, &library.process, library.process.pid, memory->creator);
}

// Both end in a tail call, so that they are in no stack.
static void *run_posix_thread(void *argument)
{
	struct thread_memory *memory = argument;

	start_new_thread(memory, __builtin_frame_address(0));
	return ((void *(*)(void *))memory->routine)(memory->argument);
}

static int run_c11_thread(void *argument)
{
	struct thread_memory *memory = argument;

	start_new_thread(memory, __builtin_frame_address(0));
	return ((thrd_start_t)memory->routine)(memory->argument);
}

static size_t stack_size_of(const pthread_attr_t *attributes)
{
	pthread_attr_t defaults;
	size_t size = 0;

	pthread_attr_init(&defaults);
	pthread_attr_getstacksize(attributes ?: &defaults, &size);
	pthread_attr_destroy(&defaults);
	return size;
}

// NULL if the new thread is not to be sampled.
static struct thread_memory *prepare(void *routine, void *argument,
				     const pthread_attr_t *attributes)
{
	if (!library_is_active() || library.process.is_nested ||
	    KERNEL(getpid) != library.process.pid)
		return NULL;
	struct thread_memory *memory = thread_memory_take();

	if (!memory)
		return NULL;
	memory->routine = routine;
	memory->argument = argument;
	memory->creator = own_memory ? own_memory->thread.tid : library.process.pid;
	memory->stack_size = stack_size_of(attributes);
	return memory;
}

static int finish(struct thread_memory *memory, int failure)
{
	if (failure)
		thread_memory_release(memory);
	if (!library.glibc_action.handler && library_is_active())
		sample_claim_signal();
	return failure;
}

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
			    void *(*routine)(void *), void *argument)
{
	struct thread_memory *memory = prepare(routine, argument, attributes);

	if (!memory)
		return NEXT(pthread_create)(thread, attributes, routine, argument);
	return finish(memory, NEXT(pthread_create)(thread, attributes, run_posix_thread, memory));
}

EXPORTED int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
	struct thread_memory *memory = prepare(routine, argument, NULL);

	if (!memory)
		return NEXT(thrd_create)(thread, routine, argument);
	return finish(memory, NEXT(thrd_create)(thread, run_c11_thread, memory));
}
