// preload/library.h: the state of the preloaded library, which samples a process from inside.
//
// Each thread has a timer on its own CPU clock. The kernel raises its signal on the way back to
// user space, so it interrupts no system call. The handler (sample.c) copies the registers and the
// stack to the region that is shared with the recorder.
//
// The library wraps those functions of the C library that start a thread, a process or a program,
// and those that the sampling could disturb. It lives in other people's programs: it never aborts,
// prints, takes a lock or changes errno, and keeps no descriptor. When it cannot sample, it tells
// the recorder why and lets the program be.
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "preload/environment.h"
#include "preload/kernel.h"
#include "preload/next.h"
#include "preload/region.h"

#define EXPORTED __attribute__((visibility("default")))
// The other models call the dynamic linker, which may allocate.
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

enum {
	NO_TIMER = -1
};

// The time of the ticks that have found a thread in each mode.
struct tick_times {
	uint64_t user, kernel;
};

struct sample_weights {
	bool has_perf_clock; // It has had a signal of one lately.
	struct tick_times ticks; // At the last tick.
	uint64_t silent_time; // In user code, since the perf clock's last signal.
	int64_t unreported; // CPU time, less the weights of the samples.
};

struct sampled_process {
	pid_t pid;
	pid_t outer_pid; // As the recorder knows it; 0 if that is not known.
	bool is_nested; // It is in a pid namespace of its own, and is not sampled.
	atomic_int timer_count;
	_Atomic uint64_t seen_time; // The part of its CPU clock that is accounted for.
	atomic_bool has_new_samples; // Since it last sent its mappings.
};

struct sampled_thread {
	struct sampled_process *process;
	pid_t tid;
	atomic_int timer;
	uintptr_t stack_bottom, stack_top;
	uint64_t seen_until, next_deep_sample_at; // On its CPU clock.
	uint64_t skipped_time;
	struct sample_weights weights;
	bool has_deep_script; // At its latest sample.
};

// What the library keeps for a thread. It lies above that thread's signal stack, and is reused.
struct thread_memory {
	struct thread_memory *next, *next_free;
	struct sampled_thread thread;
	stack_t own_stack;
	stack_t program_stack; // What sigaltstack reports while the kernel has own_stack.

	// A child of vfork or clone, which shares this memory until its exec.
	struct sampled_thread child;
	struct sampled_process child_process;
	bool is_child_unsampled; // It stands in for library.is_active until the parent resumes.

	// From the thread that creates this one.
	void *routine, *argument;
	pid_t creator;
	size_t stack_size;
	int destructor_rounds;
};

struct kernel_sigaction {
	void (*handler)(int number, siginfo_t *info, void *context);
	uint64_t flags;
	void *restorer;
	uint64_t mask;
};

struct library {
	struct region *region;
	atomic_bool is_active; // While false, the library makes no system call of its own.
	struct connection connection;
	char path[PATH_MAX];
	struct sampled_process process;
	struct next_functions next;
	struct python_target python;

	_Atomic(struct thread_memory *) threads, free_threads;
	atomic_bool is_taking_thread;
	pthread_key_t thread_key;

	struct kernel_sigaction glibc_action; // Its own handler for SAMPLE_SIGNAL, once it has one.
	atomic_int running_handlers;
	atomic_bool has_small_stack;
};

// Wrapped functions and signal handlers have no argument through which these could be passed.
extern struct library library;
extern THREAD_LOCAL struct thread_memory *own_memory;

// Only the build of the library that samples the heap has these (heap/heap.h).
__attribute__((weak, visibility("hidden"))) void heap_prepare(char **variables);
__attribute__((weak, visibility("hidden"))) void heap_start(void);

__attribute__((weak)) void __tsan_init(void); // NOLINT(bugprone-reserved-identifier)

// In a program built by clang, the functions that it stands in front of crash until then.
static inline void start_thread_sanitizer(void)
{
	if (__tsan_init)
		__tsan_init();
}

static inline bool library_has_timers(void)
{
	return library.region->settings.interval;
}

// The mean CPU time between two samples of a thread.
static inline uint64_t library_period(void)
{
	const struct region_settings *settings = &library.region->settings;

	return settings->interval > settings->tick ? settings->interval : settings->tick;
}

static inline bool library_is_active(void)
{
	return library.is_active && !library.region->is_closed &&
	       !(own_memory && own_memory->is_child_unsampled);
}

// NULL if the calling thread is not sampled.
static inline struct sampled_thread *thread_current(void)
{
	struct thread_memory *memory = own_memory;

	if (!memory || !library_is_active())
		return NULL;
	pid_t tid = KERNEL(gettid);

	if (memory->thread.tid == tid)
		return &memory->thread;
	return memory->child.tid == tid ? &memory->child : NULL;
}
