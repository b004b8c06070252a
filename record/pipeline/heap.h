// record/pipeline/heap.h: follows each sampled block of memory from its allocation to its free, or
// to the end of its process, and writes that into the trace.
#pragma once

#include "record/pipeline/stacks.h"

struct heap_tracker {
	// The owner sets these.
	struct writer *writer;
	struct stack_builder *stacks;
	uint64_t interval; // Mean bytes between two samples.
	bool carries_over; // Blocks keep their stacks, for heap_carry_over.

	// These start as zero.
	uint32_t block_count;
	VECTOR(uint32_t) unused_numbers;
	double count_remainder;
	uint64_t resident_size;
};

void heap_tracker_deinit(struct heap_tracker *tracker);
void process_heap_destroy(struct process_heap *heap); // Accepts NULL.

// Applies what the change has freed. False if its new block is not to be followed.
bool heap_apply(struct heap_tracker *tracker, struct process *process,
		const struct observation *observed);

// For a change with a sample, once heap_apply has returned true.
struct heap_origin {
	const struct thread *thread;
	const struct walked_stack *stack;
	uint32_t thread_id, stack_id;
};

void heap_add_block(struct heap_tracker *tracker, struct process *process,
		    const struct observation *observed, struct heap_origin origin);

void heap_on_process_end(struct heap_tracker *tracker, struct process *process, uint64_t time);
void heap_set_resident_size(struct heap_tracker *tracker, uint64_t size, uint64_t time);
// Restates the resident size and all the blocks, at the start of a period.
void heap_carry_over(struct heap_tracker *tracker, struct processes *processes, uint64_t time);
