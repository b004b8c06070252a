// record/pipeline/crew.h: spreads unwinding over threads, on a machine with many CPUs.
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
struct crew {
	const struct arch *arch;
	unsigned size; // Threads, the caller's included. Fewer than two do nothing.

	VECTOR(struct unwound) jobs; // Those from job_count on only keep their memory.
	size_t job_count, next_result;
};

unsigned crew_size_for(unsigned cpu_count); // $HWPROF_UNWIND_THREADS overrides it.
void crew_deinit(struct crew *crew);

void crew_unwind(struct crew *crew, const struct processes *processes,
		 const observation_list *upcoming);
// To be asked of each of those observations in turn. NULL unless it has been unwound.
const struct unwound *crew_result(struct crew *crew, const struct observation *observed);
