#include "report/diff/diff.h"

#include <math.h>
#include <string.h>

#include "base/statistics.h"

#define FULL_COVERAGE 0.98 // Of the CPU time, by samples.

// The costs of every row in every run that counts.
struct costs {
	size_t run_count;
	INTERN(struct diff_row) rows;
	VECTOR(double) values;
};

static void costs_deinit(struct costs *costs)
{
	intern_free(&costs->rows);
	vector_free(&costs->values);
}

static uint32_t *columns_of(const struct run_sets *run_sets)
{
	uint32_t *columns = mem_array(run_sets->profile->runs.count, sizeof(*columns));

	memset(columns, 0xff, run_sets->profile->runs.count * sizeof(*columns));
	for (size_t column = 0; column < run_sets->runs.count; column++) {
		vector_each (run, &run_sets->runs.items[column]->runs)
			columns[*run - run_sets->profile->runs.items] = column;
	}
	return columns;
}

// A further sort key, which keeps the runs apart.
static uint32_t run_of(const struct view *view, struct sample_context context)
{
	return profile_add_text(view->profile, "%u",
				view->profile->threads.items[context.thread].key.run);
}

static void sum_rows(const struct diff *diff, struct costs *costs)
{
	static const struct sort_key run_key = { .name = "run", .of_context = run_of };
	struct sort_order order = *diff->order;
	SCOPED(histogram_deinit) struct histogram histogram;

	order.keys[order.count++] = &run_key;
	histogram_init(&histogram, diff->view, diff->run_sets->event, &order,
		       diff->by_children ? CHILDREN_FIRST : CHILDREN_OFF);
	vector_each (row, &histogram.rows) {
		uint32_t column = diff->columns[histogram_run(&histogram, row)];
		struct row_key key = histogram_key(&histogram, row);

		if (column == NO_ID)
			continue;
		key.texts[diff->order->count] = 0;

		size_t id = intern_id(&costs->rows, key);

		vector_resize(&costs->values, costs->rows.count * costs->run_count);
		costs->values.items[id * costs->run_count + column] +=
			histogram_weight(&histogram, row).period;
	}
}

// The period of samples that would vary as much as the heap's do, whose weights differ. A row may
// be all small blocks though the total is of large and certain ones, so it is at least the
// interval.
static double heap_period(const struct diff *diff, struct weight sum)
{
	const struct profile *profile = diff->run_sets->profile;
	uint32_t event = diff->run_sets->event;
	double period = fmax(sum.period ? sum.variance / sum.period : 0, 1);

	vector_each (run, &profile->runs) {
		uint32_t id = intern_find(&run->events, event);

		if (id != NO_ID && profile->events.items[event].flags & EVENTS_OF_BYTES)
			period = fmax(period, run->events.items[id].period);
	}
	return period;
}

static struct experiment experiment_of(const struct diff *diff)
{
	const struct run_sets *run_sets = diff->run_sets;
	struct experiment experiment = { .can_confirm = run_sets->can_confirm,
					 .is_paired = run_sets->is_paired };
	struct weight sums[SIDES] = { 0 };

	vector_each (bucket, &run_sets->profile->buckets) {
		if (bucket->key.event == run_sets->event)
			weight_add(&sums[side_of_run(run_sets, bucket->key.run)], bucket->weight);
	}
	for (enum side side = BEFORE; side < SIDES; side++) {
		// A side without samples borrows the other's period: a sample might have come.
		struct weight sum = sums[side].samples ? sums[side] : sums[!side];

		experiment.runs[side] = run_sets->run_count[side];
		experiment.period[side] = sum.samples ? (double)sum.period / sum.samples : 0;
		if (run_sets_are_of_heap(diff->run_sets))
			experiment.period[side] = heap_period(diff, sum);
	}
	return experiment;
}

// The total CPU time must not depend on what could be sampled: an ordinary user's samples leave out
// the kernel, and no sampler sees a setuid program. So where they fall short, the kernel's own
// account takes their place. Returns whether it did.
static bool use_accounted_time(const struct diff *diff, double *totals)
{
	const struct run_sets *run_sets = diff->run_sets;
	size_t pairs = run_sets->run_count[BEFORE];
	AUTO(free) double *accounted = mem_array(SIDES * pairs, sizeof(*accounted));
	uint64_t time;

	if (!run_sets->is_paired || strcmp(diff_event_name(diff), "cpu-clock") != 0)
		return false;
	for (size_t i = 0; i < SIDES * pairs; i++) {
		if (!trace_cpu_time(&run_sets->runs.items[i]->end, &time))
			return false;
		accounted[i] = time;
	}
	if (mean_of(totals, pairs) >= FULL_COVERAGE * mean_of(accounted, pairs) &&
	    mean_of(totals + pairs, pairs) >= FULL_COVERAGE * mean_of(accounted + pairs, pairs))
		return false;
	memcpy(totals, accounted, SIDES * pairs * sizeof(*totals));
	return true;
}

static struct change significance_of_samples(struct diff *diff, const struct costs *costs)
{
	const struct view_event *event = &diff->view->events[diff->run_sets->event];
	AUTO(free) double *totals = mem_array(costs->run_count, sizeof(*totals));

	vector_each (shown, &event->buckets) {
		const struct profile_bucket *bucket = view_bucket_of(diff->view, shown);

		if (diff->columns[bucket->key.run] != NO_ID)
			totals[diff->columns[bucket->key.run]] += bucket->weight.period;
	}
	struct weight all = diff->view->profile->events.items[diff->run_sets->event].total;

	// For the heap, even the number of all samples is a matter of chance.
	if (run_sets_are_of_heap(diff->run_sets))
		return significance_of_total(&diff->experiment, totals, 0);
	diff->total_is_from_kernel =
		event->total.period == all.period && use_accounted_time(diff, totals);
	return significance_of_total(
		&diff->experiment, totals,
		diff->total_is_from_kernel ? 1 : weight_percent(event->total, all) / 100);
}

static struct change significance_of_elapsed(const struct diff *diff)
{
	const struct run_sets *run_sets = diff->run_sets;
	AUTO(free) double *times = mem_array(run_sets->runs.count, sizeof(*times));

	for (size_t i = 0; i < run_sets->runs.count; i++)
		times[i] = run_sets->runs.items[i]->end.elapsed;
	return significance_of_total(&diff->experiment, times, 1);
}

static int compare_rows(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;

	return COMPARE(fabs(b->change.change), fabs(a->change.change))
		       ?: COMPARE(b->change.after, a->change.after)
			  ?: memcmp(&a->key, &b->key, sizeof(a->key));
}

void diff_init(struct diff *diff, const struct view *view, const struct run_sets *run_sets,
	       const struct sort_order *order, bool by_children)
{
	*diff = (struct diff){ .view = view,
			       .run_sets = run_sets,
			       .order = order,
			       .by_children = by_children,
			       .columns = columns_of(run_sets) };
	diff->experiment = experiment_of(diff);
	if (run_sets->event == NO_ID) {
		diff->total = significance_of_elapsed(diff);
		return;
	}
	SCOPED(costs_deinit)
	struct costs costs = { .run_count = run_sets->runs.count };

	diff->total = significance_of_samples(diff, &costs);
	sum_rows(diff, &costs);

	AUTO(free) struct change *changes = mem_array(costs.rows.count, sizeof(*changes));

	significance_of_rows(&diff->experiment, costs.values.items, costs.rows.count, changes);
	for (size_t i = 0; i < costs.rows.count; i++)
		vector_push(&diff->rows, costs.rows.items[i])->change = changes[i];
	vector_sort(&diff->rows, compare_rows);
}

void diff_deinit(struct diff *diff)
{
	free(diff->columns);
	vector_free(&diff->rows);
}

const char *diff_event_name(const struct diff *diff)
{
	return diff->run_sets->event == NO_ID
		       ? ELAPSED_EVENT
		       : profile_event_name(diff->view->profile, diff->run_sets->event);
}

const char *diff_unit(const struct diff *diff)
{
	return diff->run_sets->event == NO_ID
		       ? "ns"
		       : profile_event_unit(diff->view->profile, diff->run_sets->event);
}

const char *diff_verdict_word(const struct diff *diff, enum verdict verdict)
{
	return verdict_word(verdict, run_sets_are_of_heap(diff->run_sets));
}
