// profile/jobs.h: the runs that went on at once: the ranks of one repeat, or else a run by itself.
#pragma once

#include "base/diagnostics.h"
#include "profile/profile.h"

struct job {
	VECTOR(const struct run *) runs; // By rank.
	struct trace_end end; // The longest elapsed time and the sums of the CPU times; no status.
};

typedef VECTOR(struct job) job_list;

// The jobs of the inputs from `first` up to `end`. A rank that comes again starts another job.
job_list jobs_of(const struct profile *profile, size_t first, size_t end);
void jobs_free(job_list *jobs);

// Notices a rank that is missing, and one that an earlier job left behind.
void warn_of_odd_ranks(const job_list *jobs, const struct diagnostics *diagnostics);
