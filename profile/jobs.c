#include "profile/jobs.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/units.h"

// Allows for a slow launch, and for hosts whose clocks disagree.
#define TOLERATED_GAP (5 * NS_PER_SECOND)

struct rank_seen {
	struct {
		uint32_t index, rank;
	} key;
	uint32_t times;
};

struct known_job {
	struct {
		uint32_t index, occurrence;
	} key;
	uint32_t job_plus_one;
};

bool profile_is_rotated(const struct profile *profile)
{
	vector_each (run, &profile->runs) {
		if (run->row.flags & RUN_ROTATED)
			return true;
	}
	return false;
}

uint64_t run_selected_time(const struct run *run)
{
	uint64_t end = run->end.elapsed;

	if (!run->ended && run->row.flags & RUN_ROTATED)
		end = run->last_sample_time - MIN(run->last_sample_time, run->row.start);
	end = MIN(end, run->span_until);
	return end - MIN(end, run->span_from);
}

static int compare_ranks(const void *left, const void *right)
{
	const struct run *const *a = left, *const *b = right;

	return COMPARE((*a)->row.rank, (*b)->row.rank);
}

static void sum_up(struct job *job)
{
	struct trace_end *end = &job->end;

	job->ranks = job->runs.count;
	if (job->runs.count > 1)
		qsort(job->runs.items, job->runs.count, sizeof(const struct run *), compare_ranks);
	end->flags = END_HAS_ELAPSED | END_HAS_CPU_TIME | END_HAS_TOTAL_TIME;
	vector_each (run, &job->runs) {
		uint64_t cpu_time, elapsed = run_selected_time(*run);

		if (elapsed < (*run)->end.elapsed)
			end->flags &= END_HAS_ELAPSED;
		end->flags &= (*run)->end.flags |
			      ((*run)->row.flags & RUN_ROTATED ? END_HAS_ELAPSED : 0) |
			      (trace_cpu_time(&(*run)->end, &cpu_time) ? END_HAS_TOTAL_TIME : 0);
		end->total_time = add_saturating(end->total_time, cpu_time);
		end->elapsed = MAX(end->elapsed, elapsed);
		end->user_time = add_saturating(end->user_time, (*run)->end.user_time);
		end->system_time = add_saturating(end->system_time, (*run)->end.system_time);
	}
}

job_list jobs_of(const struct profile *profile, size_t first, size_t end)
{
	SCOPED(intern_free) INTERN(struct rank_seen) seen = { 0 };
	SCOPED(intern_free) INTERN(struct known_job) known = { 0 };
	job_list jobs = { 0 };

	vector_each (run, &profile->runs) {
		size_t id = jobs.count;

		if (run->input < first || run->input >= end)
			continue;
		if (run->row.flags & RUN_HAS_RANK) {
			uint32_t index = run->row.index;
			uint32_t occurrence = intern_item(&seen, { index, run->row.rank })->times++;
			struct known_job *job = intern_item(&known, { index, occurrence });

			if (!job->job_plus_one)
				job->job_plus_one = id + 1;
			id = job->job_plus_one - 1;
		}
		struct job *job = vector_slot(&jobs, id);

		vector_push(&job->runs, run);
	}
	vector_each (job, &jobs)
		sum_up(job);
	return jobs;
}

void jobs_free(job_list *jobs)
{
	vector_each (job, jobs)
		vector_free(&job->runs);
	vector_free(jobs);
}

static void warn_of_missing_rank(const struct job *job, const struct diagnostics *diagnostics)
{
	for (size_t rank = 0; rank < job->ranks; rank++) {
		if (job->runs.items[rank]->row.rank == rank)
			continue;
		note(diagnostics, NOTE_WARNING,
		     "rank %zu is not among the traces, so totals leave it out", rank);
		return;
	}
}

static void warn_of_stale_rank(const struct job *job, const struct diagnostics *diagnostics)
{
	const struct run *latest = job->runs.items[0];

	vector_each (run, &job->runs) {
		if ((*run)->row.wall_start > latest->row.wall_start)
			latest = *run;
	}
	vector_each (run, &job->runs) {
		uint64_t end = add_saturating((*run)->row.wall_start, (*run)->end.elapsed);

		if (!((*run)->end.flags & END_HAS_ELAPSED) ||
		    end + TOLERATED_GAP >= latest->row.wall_start)
			continue;
		note(diagnostics, NOTE_WARNING,
		     "rank %" PRIu32 " ended %s before rank %" PRIu32
		     " began; if its trace is left from an earlier job, remove it",
		     (*run)->row.rank, units_duration(latest->row.wall_start - end).text,
		     latest->row.rank);
		return;
	}
}

void warn_of_odd_ranks(const job_list *jobs, const struct diagnostics *diagnostics)
{
	vector_each (job, jobs) {
		// Later repeats would say the same, and their ranks may drift apart.
		if (job->ranks < 2 || job->runs.items[0]->row.index ||
		    (job != jobs->items && job->runs.items[0]->row.flags & RUN_ROTATED))
			continue;
		warn_of_missing_rank(job, diagnostics);
		warn_of_stale_rank(job, diagnostics);
	}
}
