// machine/membench/stream.h: bandwidth by the rules of McCalpin's STREAM.
#pragma once

#include "machine/membench/kernels.h"
#include "os/cpus.h"

struct stream_job {
	const cpu_list *cpus;
	kernel_loop *const *loops; // One for each kernel.
	enum kernel first; // Those before it are left out.
	char *memory; // Of stream_memory_size(array_size) bytes, starting on a page.
	size_t array_size; // At least a page for each CPU.
	uint64_t duration; // Two passes always run; no later one starts after this long.
};

// In MB/s, of the bytes that the source code reads and writes. The first pass does not count.
struct bandwidth {
	double best, mean;
	bool was_disturbed; // Some thread had to share its CPU.
};

size_t stream_memory_size(size_t array_size);
// Fails unless every element ends with the right value.
MUST_USE struct error *stream_measure(const struct stream_job *job,
				      struct bandwidth out[KERNEL_COUNT]);
