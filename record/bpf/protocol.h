// record/bpf/protocol.h: what the BPF program and the recorder tell each other.
//
// The program runs just before the kernel writes a sample, and writes into the same CPU's ring. So
// what it captures comes right before its sample: any number of records, of which the last is a
// CAPTURE_END. If the ring has no room for one of them, the sample is not written either.
#pragma once

#include <linux/types.h>

enum {
	CAPTURE_PAGE = 4096, // The most memory in a record. Real pages are no smaller.
	CAPTURE_DEEPEST_STACK = 8 << 20, // A top that is further from sp counts as unknown.
	CAPTURE_ROOT_SLOTS = 1024,
};

enum capture_kind {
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

// The recorder writes this while the program runs.
struct capture_control {
	__u64 kernel_copy; // What the kernel copies from sp, unless a page is absent.
	__u64 usual_copy; // What is copied in all of a stack whose top is not known.
	__u64 most_pages; // What a ring has room for, with one sample.
	__u64 may_skip_samples;
	__u64 backlog; // The bytes that wait to be unwound.

	// Where threads' outermost frames were found, as in record/stack_tops.h.
	struct capture_root {
		__u64 sp, return_address;
	} roots[CAPTURE_ROOT_SLOTS];
};
