// record/bpf/protocol.h: what the BPF program and the recorder tell each other.
//
// The program runs just before the kernel writes a sample, and writes into the same CPU's ring. So
// what it captures comes right before its sample: any number of records, of which the last is a
// CAPTURE_END. If the ring has no room for one of them, the sample is not written either.
#pragma once

#include <linux/types.h>

#include "runtimes/python/layout.h"

enum {
	CAPTURE_PAGE = 4096, // The most memory in a record. Real pages are no smaller.
	CAPTURE_DEEPEST_STACK = 8 << 20, // A top that is further from sp counts as unknown.
	CAPTURE_ROOT_SLOTS = 1024,
};

// A sample or a wake-up may interrupt a tracepoint's program, so each has a state of its own on
// every CPU, and their records may be mixed. A capture's serial, modulo STATE_SLOTS, says whose it
// is.
enum state_slot {
	STATE_OF_SAMPLES,
	STATE_OF_WAKERS,
	STATE_OF_WAITERS,
	STATE_SLOTS,
};

enum capture_record_kind {
	CAPTURE_MEMORY,
	CAPTURE_END,
};

struct capture_header {
	__u32 kind;
	__u32 serial; // The same in all the records for one sample.
};

struct capture_memory {
	struct capture_header header;
	__u64 address, size; // The bytes follow.
};

struct capture_end {
	struct capture_header header;
	__u64 sp; // In user space.
	// How many samples this one stands for; or 0 if its stack was cut, to limit the cost.
	__u32 weight;
	__u32 root_slot; // The thread's, in capture_control.
};

enum {
	MOST_OPEN_WAITS = 1 << 15,
	WAKER_NAME_SIZE = 16,
};

// The map `waits` has one for each recorded thread that is off the CPU, by its tid.
struct open_wait {
	__u64 since, woken_at;
	__u32 is_ready; // It was preempted.
	__u32 weight; // Drawn as it was woken.
};

// The raw data of a sample of a waker, or of a thread that resumes. A wait has two parts, either of
// which may be empty: the thread is blocked, and then it is ready.
struct wait_record {
	__u64 since, woken_at, ready_at, resumed_at;
	__u32 blocked_weight, ready_weight; // How many each part stands for; 0 if it is left out.
	__u32 woken_tid; // 0 unless this is the waker's, which has only `woken_at` and its name.
	char waker_name[WAKER_NAME_SIZE];
	__u32 unused;
};

struct wait_control {
	__u32 pid_namespace; // The inode of the recorder's, or 0 for the machine's first.
	__u32 sees_resumption, keeps_all;
	__u32 overflows; // Of the map. The programs count these.
};

// In a map by pid, for each process that runs Python.
struct capture_python {
	struct python_target target;
	__u64 since; // When it was mapped, or the process was forked.
};

// The recorder writes this while the program runs.
struct capture_control {
	struct wait_control waits;
	__u64 kernel_copy; // What the kernel copies from sp, unless a page is absent.
	__u64 usual_copy; // What is copied in all of a stack whose top is not known.
	__u64 most_pages; // What a ring has room for, with one sample.
	__u64 may_skip_samples;
	__u64 backlog; // The bytes that wait to be unwound.
	__u64 pid_namespace; // The inode of the recorder's. 0 until it has found a Python.

	// Where threads' outermost frames were found, as in record/stack_tops.h.
	struct capture_root {
		__u64 sp, return_address;
	} roots[CAPTURE_ROOT_SLOTS];
};
