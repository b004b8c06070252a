// profile/jobs.h: the runs that went on at once: the ranks of one repeat, or else a run by itself.
#pragma once

#include "base/diagnostics.h"
#include "profile/profile.h"

struct job {
	VECTOR(const struct run *) runs; // By rank.
	size_t ranks; // As many, unless a diff has joined short periods.
	// The longest elapsed time within the query's span, and the sums of the CPU times if the
	// span cuts no run. No status.
	struct trace_end end;
};

typedef VECTOR(struct job) job_list;

// The jobs of the inputs from `first` up to `end`. A rank that comes again starts another job.
job_list jobs_of(const struct profile *profile, size_t first, size_t end);
void jobs_free(job_list *jobs);

// Notices a rank that is missing, and one that an earlier job left behind.
void warn_of_odd_ranks(const job_list *jobs, const struct diagnostics *diagnostics);

bool profile_is_rotated(const struct profile *profile); // Any of its runs is a period.

// The part of its elapsed time that is within the query's span. A period that has no end lasts
// until its last sample.
uint64_t run_selected_time(const struct run *run);
