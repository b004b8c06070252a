// record/pipeline/mappings.h: keeps each process's mappings true: from the source's records, and
// from /proc where those fall short.
#pragma once

#include "record/pipeline/jits.h"
#include "record/pipeline/runtimes.h"

// The owner sets the first five. The rest starts as zero.
struct mappings {
	const struct capture_host *capture;
	struct processes *processes;
	struct objects *objects;
	struct jits *jits;
	const struct runtime_finder *runtimes;

	uint64_t lost_until; // The end of the last period in which records may have been lost.
};

void mappings_add(struct mappings *mappings, const struct observation *observed);

// The next two return true if they have changed the mappings.

// To be called before the task's mappings are used at that time.
bool mappings_catch_up(struct mappings *mappings, struct task task, uint64_t time);
// Checks the mappings that were used for a sample, each at most once for all that is queued.
bool mappings_check_used(struct mappings *mappings, struct process *process,
			 const struct observation *observed);
