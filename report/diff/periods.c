#include "report/diff/periods.h"

#include <math.h>
#include <sys/param.h>

struct factors {
	double of_costs, of_levels;
};

void periods_join_short(job_list *jobs)
{
	uint64_t longest = 0;
	size_t kept = 0;

	vector_each (job, jobs)
		longest = MAX(longest, job->end.elapsed);
	vector_each (job, jobs) {
		struct job *last = kept ? &jobs->items[kept - 1] : NULL;

		if (!last || last->ranks != job->ranks ||
		    MIN(last->end.elapsed, job->end.elapsed) >= longest / 2) {
			jobs->items[kept++] = *job;
			continue;
		}
		vector_each (run, &job->runs)
			vector_push(&last->runs, *run);
		last->end.elapsed = add_saturating(last->end.elapsed, job->end.elapsed);
		vector_free(&job->runs);
	}
	jobs->count = kept;
}

uint64_t periods_equalise(struct profile *profile, const struct run_sets *run_sets)
{
	AUTO(free) struct factors *factors = mem_array(profile->runs.count, sizeof(*factors));
	uint64_t length = 0;

	vector_each (run, &profile->runs)
		length = MAX(length, run_selected_time(run));
	vector_each (job, &run_sets->runs) {
		vector_each (run, &(*job)->runs)
			factors[*run - profile->runs.items] =
				(struct factors){ (double)length / MAX((*job)->end.elapsed, 1),
						  (double)(*job)->ranks / (*job)->runs.count };
	}
	vector_each (bucket, &profile->buckets) {
		struct profile_event *event = &profile->events.items[bucket->key.event];
		uint64_t *total = &event->total.period;
		double factor = event->flags & (EVENT_LIVE | EVENT_PEAK)
					? factors[bucket->key.run].of_levels
					: factors[bucket->key.run].of_costs;

		// As in the loader, the bound on an event's total bounds every other sum.
		*total -= bucket->weight.period;
		bucket->weight.period =
			MIN((uint64_t)fmin(round(bucket->weight.period * factor), 0x1p62),
			    INT64_MAX - *total);
		*total += bucket->weight.period;
	}
	return length;
}
