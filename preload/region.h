// preload/region.h: the memory that the recorder shares with all processes that have the library.
//
// It is a pool of pages, and a message is a chain of them: a `struct message` in the first, and a
// body in the others. A writer claims free pages one by one, and never waits. So a writer that is
// stopped or killed half-way holds up no other, as it would in a ring.
//
// It is a System V segment. That needs no descriptor and no path, and goes with its last user.
// Every process can write all of it, so the recorder trusts none of it.
#pragma once

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "preload/program.h"
#include "runtimes/python/layout.h"

#define REGION_VERSION 2
#define ADOPTION_TIMEOUT_NS 500000000

// The library and the tracer use the same timers. glibc and musl reserve their signal, so a program
// cannot block it, wait for it or handle it through them, and its own signals never merge with it.
// If the tracer dies, the signal is harmless: either the tracer has set it to be ignored, or the C
// library's handler ignores it.
#define SAMPLE_SIGNAL 33
#define SAMPLE_SIGNAL_BIT (UINT64_C(1) << (SAMPLE_SIGNAL - 1))
#define EVERY_TICK 10000 // An interval far below a tick, so that a timer fires on each.

// The kernel's clock ids for the calling thread's ticks: all of them, and those in user code.
enum {
	OWN_TICK_CLOCK = -4,
	OWN_USER_TICK_CLOCK = -3,
};

enum {
	REGION_PAGE_SIZE = 4096,
	REGION_PAGES = 8192,
	NO_PAGE = REGION_PAGES,
	MAX_MESSAGE_PAGES = REGION_PAGES / 4,
	MAX_MESSAGE_REGISTERS = 33,
	TASK_NAME_SIZE = 16,
	REGION_PYTHON_SLOTS = 1024,
};

// A page's state is one of these, or else the id of the thread that is writing it.
enum {
	PAGE_FREE = 0,
	PAGE_MESSAGE = -1,
	PAGE_BODY = -2,
};

enum message_kind {
	MESSAGE_START, // A new thread or process.
	MESSAGE_PROGRAM, // The process has made an exec. The body has its arguments.
	MESSAGE_LOADED, // The CPU time of exec and the dynamic linker. It may be a sample too.
	MESSAGE_SAMPLE, // The body has stack memory.
	MESSAGE_MAPPINGS, // The body has the text of /proc/self/maps.
	MESSAGE_BEFORE_EXEC,
	MESSAGE_THREAD_END,
	MESSAGE_PROCESS_END,
	MESSAGE_ADOPT, // The thread waits for the tracer, and will then make an exec.
	MESSAGE_ADOPT_CHILD, // The same, before posix_spawn.
	MESSAGE_CANCEL_ADOPTION,
	MESSAGE_NOT_SAMPLED,
	MESSAGE_STOP_PERF_CLOCKS, // Those of the process. The thread waits for it.
	MESSAGE_ALLOCATED, // The body has stack memory. From here on, they are about the heap.
	MESSAGE_MAPPED, // The same, if it is sampled.
	MESSAGE_FREED,
	MESSAGE_UNMAPPED,
};

enum omission {
	OMITTED_PRIVILEGED,
	OMITTED_SECCOMP,
	OMITTED_DEBUGGED,
	OMITTED_PID_NAMESPACE,
	OMITTED_SIGNAL_LIMIT,
	OMITTED_LOCK_LIMIT,
	OMITTED_NO_TIMER,
	OMITTED_RECORDER_LATE,
	OMITTED_TRACER_REFUSED,
	OMITTED_UNSEEN_START,
	OMITTED_UNSEEN_TIME,
	OMITTED_COSTLY_SAMPLES,
	OMITTED_NO_LIBRARY,
	OMITTED_OWN_ALLOCATOR,
	OMITTED_SANITIZER,
	OMITTED_PYTHON_POOLS,
	OMITTED_RUNTIME_HEAP,
	OMISSION_LIMIT,
};

struct heap_range {
	uint64_t address, size;
};

struct heap_change {
	struct heap_range block, old; // What has come, and what has gone.
	uint64_t
		began; // A block that was reported with this sequence number or later is not `old`.
	uint32_t thinning; // One in this many samples was taken; 0 if the block is not sampled.
};

struct message {
	uint64_t sequence; // Its place in the order of all messages.
	uint64_t time; // On CLOCK_MONOTONIC.
	uint32_t kind, pid, tid;
	uint32_t parent_pid, parent_tid; // For MESSAGE_START and MESSAGE_PROGRAM.
	uint32_t omission; // For MESSAGE_NOT_SAMPLED.
	uint32_t skipped; // Samples left out before this one, because the last took long.
	uint16_t is_sample, is_cut; // The second: the region had no room for all of the stack.
	uint64_t cpu_time; // The thread's, since its last message that had any.
	uint64_t unseen_time; // At the end of a program: CPU time that no thread has reported.
	struct heap_change heap;
	char name[TASK_NAME_SIZE]; // The thread's; or of the program that is not sampled.
	uint64_t registers[MAX_MESSAGE_REGISTERS]; // In the order in which perf_event gives them.
};

struct page_link {
	uint32_t next, size;
	uint64_t address; // Where stack memory was copied from.
};

struct heap_settings {
	uint64_t interval; // Mean bytes between two samples; 0 if the heap is not sampled.
	uint64_t patience; // How long to wait for room, if the recorder does nothing. Under a
			   // second.
	bool thins_samples;
};

// The recorder sets these before it starts the command.
struct region_settings {
	uint64_t cookie; // Tells this segment from another of the same id.
	uint32_t version;
	int32_t recorder;
	uint64_t proc_device; // Of the /proc that shows ids as the recorder knows them.
	uint64_t tick, interval; // The second is 0 if there are to be no timers.
	struct heap_settings heap;
	struct library_needs needs;
	bool copies_stacks, keeps_arguments, has_perf_clocks;
};

// The recorder's answer to a process in whose mappings it has found Python.
struct python_slot {
	atomic_uint pid; // 0 while the rest is being changed.
	struct python_target target;
};

struct region {
	struct region_settings settings;
	atomic_bool is_enabled, is_closed;
	atomic_bool is_stalled; // A process has waited in vain for the recorder.

	_Atomic uint64_t next_sequence;
	_Atomic uint64_t dropped_samples, dropped_frees, dropped_others;
	_Atomic uint64_t next_seed; // For each thread's random numbers.
	atomic_uint second; // The recorder's clock.
	atomic_int queued_signals; // The user's, towards RLIMIT_SIGPENDING. Each timer is one.
	atomic_uint next_page; // The recorder sets it back, so that few pages are ever touched.
	atomic_uint wakeups; // A futex, on which the recorder waits.
	atomic_uint
		rounds; // A futex, which changes when the recorder has dealt with some messages.

	struct python_slot pythons[REGION_PYTHON_SLOTS]; // By pid.
	atomic_int states[REGION_PAGES];
	struct page_link links[REGION_PAGES];
	alignas(REGION_PAGE_SIZE) uint8_t pages[REGION_PAGES][REGION_PAGE_SIZE];
};
