// record/pipeline/unwind_pool.h: spreads unwinding over threads, on a machine with many CPUs.
//
// While the pipeline waits, the crew unwinds the samples that are about to come. It only reads the
// pipeline's state, so it needs no lock: a stack that takes anything not yet cached is left undone.
#pragma once

#include "record/observation.h"
#include "record/pipeline/processes.h"
#include "unwind/unwinder.h"

struct unwound {
	const struct observation *observed;
	const struct process *process;
	bool is_done;
	enum trace_root root;
	user_frame_list frames;
};

// Set the first group, and leave the rest zero.
struct unwind_pool {
	const struct arch *arch;
	unsigned size; // Threads, the caller's included. Fewer than two do nothing.

	VECTOR(struct unwound) jobs; // Those from job_count on only keep their memory.
	size_t job_count, next_result;
};

unsigned unwind_pool_size_for(unsigned cpu_count); // $HWPROF_UNWIND_THREADS overrides it.
void unwind_pool_deinit(struct unwind_pool *unwind_pool);

void unwind_pool_unwind(struct unwind_pool *unwind_pool, const struct processes *processes,
			const observation_list *upcoming);
// To be asked of each of those observations in turn. NULL unless it has been unwound.
const struct unwound *unwind_pool_result(struct unwind_pool *unwind_pool,
					 const struct observation *observed);
