#include "preload/process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/shm.h>
#include <sys/single_threaded.h>
#include <unistd.h>

#include "preload/mappings.h"
#include "preload/python.h"
#include "preload/sample.h"
#include "preload/thread.h"

#define HANDLER_TIMEOUT_NS 100000000

enum {
	MAIN_STACK_SIZE = 128 << 20, // The kernel maps nothing else this close to its top.
	MAX_ARGUMENTS_SIZE = 64 << 10,
	TOTAL_PER_UNSEEN = 50, // Less is not worth a warning.
	TICKS_PER_LIVE_THREAD = 2, // What a thread may have run since its last sample.
};

struct library library;
THREAD_LOCAL struct thread_memory *own_memory;

#define FIND_NEXT(name) library.next.name = dlsym(RTLD_NEXT, #name);
#define FIND_VERSION(name, version) (library.next.name = dlvsym(RTLD_NEXT, #name, version))

void next_functions_find(void)
{
	EACH_NEXT_FUNCTION(FIND_NEXT)
	// Before glibc 2.36, dlsym gives the oldest version of a function. These have changed.
	FIND_VERSION(timer_create, "GLIBC_2.34");
	FIND_VERSION(lio_listio, "GLIBC_2.34");
	FIND_VERSION(lio_listio64, "GLIBC_2.34");
#ifdef __x86_64__
	FIND_VERSION(posix_spawn, "GLIBC_2.15");
	FIND_VERSION(posix_spawnp, "GLIBC_2.15");
#endif
}

// Until a process mounts a /proc of its own, /proc/self has its id in the recorder's namespace.
static pid_t find_outer_pid(void)
{
	char digits[16] = "";
	pid_t pid = 0;

	if (file_id_of("/proc").device == library.region->settings.proc_device)
		KERNEL(readlinkat, AT_FDCWD, (long)"/proc/self", (long)digits, sizeof(digits) - 1);
	for (const char *digit = digits; *digit; digit++)
		pid = pid * 10 + *digit - '0';
	return pid;
}

void process_init(struct sampled_process *process, const struct sampled_process *parent)
{
	// The first process in a namespace cannot see its parent.
	bool is_nested = parent->is_nested || KERNEL(getppid) == 0;
	pid_t pid = KERNEL(getpid);

	*process = (struct sampled_process){ .pid = pid,
					     .outer_pid = is_nested ? find_outer_pid() : pid,
					     .is_nested = is_nested };
}

// The child has no timers and no other threads, though its memory says so.
void process_after_fork(void)
{
	struct thread_memory *memory = own_memory;
	pid_t parent_pid = library.process.outer_pid;

	if (memory) {
		memory->next = NULL;
		memory->thread.timer = NO_TIMER;
	}
	library.threads = memory;
	library.free_threads = NULL;
	library.is_taking_thread = false;
	library.running_handlers = 0;
	if (!library_is_active())
		return;
	process_init(&library.process, &library.process);
	if (memory)
		thread_start(&memory->thread, &library.process, parent_pid, memory->thread.tid);
	else
		message_send_omission(OMITTED_UNSEEN_START, NULL);
}

void process_report_end(struct sampled_thread *thread, enum message_kind kind)
{
	struct sampled_process *process = thread->process;
	const struct region_settings *settings = &library.region->settings;

	sample_stop_timer(thread);
	if (process->is_nested)
		return;
	mappings_send_if_sampled(thread);

	struct message_writer writer = sample_begin_last_message(kind, thread);
	uint64_t total = kernel_clock(CLOCK_PROCESS_CPUTIME_ID), seen = process->seen_time;
	uint64_t usual = (process->timer_count + 1) * TICKS_PER_LIVE_THREAD *
			 (settings->tick + settings->interval);

	if (!writer.message)
		return;
	if (library_has_timers() && total > seen + MAX(usual, total / TOTAL_PER_UNSEEN)) {
		writer.message->unseen_time = total - seen;
		process->seen_time = total;
	}
	message_send(&writer);
}

void process_before_exit(void)
{
	struct sampled_thread *thread = thread_current();

	if (!thread)
		return;
	if (thread->process->is_nested)
		message_send_omission(OMITTED_PID_NAMESPACE, NULL);
	process_report_end(thread, MESSAGE_PROCESS_END);
	library.region->queued_signals -= thread->process->timer_count;
}

// They are the recorder's, and a seccomp filter or a debugger is not to see their signals.
static void stop_perf_clocks(struct sampled_process *process)
{
	if (!library.region->settings.has_perf_clocks || library.region->is_stalled ||
	    library.region->is_closed)
		return;
	struct message_writer writer = message_begin(
		MESSAGE_STOP_PERF_CLOCKS, &(struct sampled_thread){ .process = process });

	if (writer.message)
		message_send_and_wait(&writer);
}

void process_stop_sampling(enum omission reason)
{
	if (!library.is_active || (own_memory && own_memory->is_child_unsampled))
		return;
	struct sampled_thread *caller = thread_current();
	bool owns_timers = KERNEL(getpid) == library.process.pid;

	message_send_omission(reason, NULL);
	if (caller)
		process_report_end(caller, MESSAGE_BEFORE_EXEC);
	if (caller && caller == &own_memory->child) {
		own_memory->is_child_unsampled = true;
		stop_perf_clocks(caller->process);
		return;
	}
	library.is_active = false;
	for (struct thread_memory *each = library.threads; each && owns_timers; each = each->next)
		sample_stop_timer(&each->thread);

	uint64_t deadline = kernel_clock(CLOCK_MONOTONIC) + HANDLER_TIMEOUT_NS;

	while (library.running_handlers && kernel_clock(CLOCK_MONOTONIC) < deadline)
		KERNEL(sched_yield);
	if (owns_timers)
		stop_perf_clocks(&library.process);
}

// The region is larger than an ordinary user may lock.
EXPORTED int mlockall(int flags)
{
	long result = KERNEL(mlockall, flags);

	if (result == -ENOMEM && library.is_active && __libc_single_threaded &&
	    KERNEL(getpid) == library.process.pid) {
		process_stop_sampling(OMITTED_LOCK_LIMIT);
		KERNEL(munmap, (long)library.region, sizeof(*library.region));
		result = KERNEL(mlockall, flags);
	}
	return (int)libc_result(result);
}

static void on_process_exit(int status, void *argument)
{
	(void)status;
	(void)argument;
	process_before_exit();
}

// NOLINTBEGIN(bugprone-reserved-identifier)
EXPORTED void _exit(int status)
{
	process_before_exit();
	NEXT(_exit)(status);
	__builtin_unreachable();
}

EXPORTED void _Exit(int status)
{
	_exit(status);
}
// NOLINTEND(bugprone-reserved-identifier)

static struct region *attach_region(const struct connection *connection)
{
	struct shmid_ds status = { 0 };

	KERNEL(shmctl, connection->segment, IPC_STAT, (long)&status);

	long address =
		status.shm_segsz == sizeof(struct region) ? KERNEL(shmat, connection->segment) : -1;

	if (address < 0)
		return NULL;
	struct region *region = (struct region *)address;

	if (region->settings.cookie != connection->cookie ||
	    region->settings.version != REGION_VERSION || region->is_closed) {
		KERNEL(shmdt, address);
		return NULL;
	}
	// It has other processes' stacks.
	KERNEL(madvise, address, sizeof(*region), MADV_DONTDUMP);
	return region;
}

static void report_program(const struct sampled_thread *thread, int count, char **arguments)
{
	struct message_writer writer = message_begin(MESSAGE_PROGRAM, thread);

	if (!writer.message)
		return;
	writer.message->parent_pid = writer.message->parent_tid = KERNEL(getppid);
	if (count && library.region->settings.keeps_arguments) {
		const char *end = strchr(arguments[count - 1], '\0') + 1;

		message_add_bytes(&writer, arguments[0],
				  MIN(end - arguments[0], MAX_ARGUMENTS_SIZE));
	}
	message_send(&writer);
}

static void start_main_thread(struct thread_memory *memory, int count, char **arguments)
{
	struct sampled_thread *thread = &memory->thread;

	thread->process = &library.process;
	thread->tid = library.process.pid;
	thread_memory_adopt(memory, (uintptr_t)&arguments[1], MAIN_STACK_SIZE);
	report_program(thread, count, arguments);
	python_forget_answer();
	mappings_send(thread);
	python_hasten_answer();
	if (!library_has_timers())
		return;
	thread->seen_until = kernel_clock(CLOCK_THREAD_CPUTIME_ID);
	library.process.seen_time = kernel_clock(CLOCK_PROCESS_CPUTIME_ID);
	sample_loading(thread, thread->seen_until - library.connection.cpu_time);
	sample_claim_signal();
	KERNEL(rt_sigprocmask, SIG_UNBLOCK, (long)&(uint64_t){ SAMPLE_SIGNAL_BIT }, 0,
	       sizeof(uint64_t));
	sample_start_timer(thread);
}

static void start_sampling(int count, char **arguments, char **variables)
{
	if (!environment_take(variables, &library.connection, library.path))
		return;
	library.region = attach_region(&library.connection);
	if (!library.region)
		return;
	process_init(&library.process, &library.process);
	if (library.process.is_nested) {
		message_send_omission(OMITTED_PID_NAMESPACE, NULL);
		return;
	}
	struct thread_memory *memory = thread_memory_take();

	if (!memory || pthread_key_create(&library.thread_key, thread_on_exit) ||
	    pthread_atfork(NULL, NULL, process_after_fork) || on_exit(on_process_exit, NULL))
		return;
	library.is_active = true;
	start_main_thread(memory, count, arguments);
}

// The library is linked to run this before all other constructors, even the C library's. So what it
// registers runs first after a fork, and last at exit.
__attribute__((constructor)) static void start(int count, char **arguments, char **variables)
{
	next_functions_find();
	if (heap_prepare)
		heap_prepare(variables);
	start_thread_sanitizer();
	start_sampling(count, arguments, variables);
	if (heap_start)
		heap_start();
}
