#include "report/diff/diff.h"

#include <math.h>
#include <string.h>

// The costs of every row in every run that counts.
struct costs {
	size_t run_count;
	uint32_t *columns; // For each of the profile's runs; NO_ID if it is left out.
	INTERN(struct diff_row) rows;
	VECTOR(double) values;
};

static void costs_deinit(struct costs *costs)
{
	free(costs->columns);
	intern_free(&costs->rows);
	vector_free(&costs->values);
}

static uint32_t *columns_of(const struct sides *sides)
{
	uint32_t *columns = mem_array(sides->profile->runs.count, sizeof(*columns));

	memset(columns, 0xff, sides->profile->runs.count * sizeof(*columns));
	for (size_t column = 0; column < sides->runs.count; column++) {
		vector_each (run, &sides->runs.items[column]->runs)
			columns[*run - sides->profile->runs.items] = column;
	}
	return columns;
}

// A further sort key, which keeps the runs apart.
static uint32_t run_of(const struct view *view, struct origin origin)
{
	return profile_add_text(view->profile, "%u",
				view->profile->threads.items[origin.thread].key.run);
}

static void sum_rows(const struct diff *diff, bool by_children, struct costs *costs)
{
	static const struct sort_key run_key = { .name = "run", .of_origin = run_of };
	struct sort_order order = *diff->order;
	SCOPED(histogram_deinit) struct histogram histogram;

	order.keys[order.count++] = &run_key;
	histogram_init(&histogram, diff->view, diff->sides->event, &order,
		       by_children ? CHILDREN_FIRST : CHILDREN_OFF);
	vector_each (row, &histogram.rows) {
		uint32_t column = costs->columns[histogram_run(&histogram, row)];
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

static struct experiment experiment_of(const struct diff *diff)
{
	const struct sides *sides = diff->sides;
	struct experiment experiment = { .can_confirm = sides->can_confirm };
	struct weight sums[SIDES] = { 0 };

	vector_each (cell, &sides->profile->cells) {
		if (cell->key.event == sides->event)
			weight_add(&sums[side_of_run(sides, cell->key.run)], cell->weight);
	}
	for (enum side side = BEFORE; side < SIDES; side++) {
		// A side without samples borrows the other's period: a sample might have come.
		struct weight sum = sums[side].samples ? sums[side] : sums[!side];

		experiment.runs[side] = sides->run_count[side];
		experiment.period[side] = sum.samples ? (double)sum.period / sum.samples : 0;
	}
	return experiment;
}

static struct change judge_samples(const struct diff *diff, const struct experiment *experiment,
				   const struct costs *costs)
{
	const struct view_event *event = &diff->view->events[diff->sides->event];
	AUTO(free) double *totals = mem_array(costs->run_count, sizeof(*totals));

	vector_each (shown, &event->cells) {
		const struct cell *cell = view_cell_of(diff->view, shown);

		if (costs->columns[cell->key.run] != NO_ID)
			totals[costs->columns[cell->key.run]] += cell->weight.period;
	}
	struct weight all = diff->view->profile->events.items[diff->sides->event].total;

	return judge_total(experiment, totals, weight_percent(event->total, all) / 100);
}

static struct change judge_elapsed(const struct diff *diff, const struct experiment *experiment)
{
	const struct sides *sides = diff->sides;
	AUTO(free) double *times = mem_array(sides->runs.count, sizeof(*times));

	for (size_t i = 0; i < sides->runs.count; i++)
		times[i] = sides->runs.items[i]->end.elapsed;
	return judge_total(experiment, times, 1);
}

static int compare_rows(const void *left, const void *right)
{
	const struct diff_row *a = left, *b = right;

	return COMPARE(fabs(b->change.change), fabs(a->change.change))
		       ?: COMPARE(b->change.after, a->change.after)
			  ?: memcmp(&a->key, &b->key, sizeof(a->key));
}

void diff_init(struct diff *diff, const struct view *view, const struct sides *sides,
	       const struct sort_order *order, bool by_children)
{
	*diff = (struct diff){ .view = view, .sides = sides, .order = order };

	struct experiment experiment = experiment_of(diff);

	if (sides->event == NO_ID) {
		diff->total = judge_elapsed(diff, &experiment);
		return;
	}
	SCOPED(costs_deinit)
	struct costs costs = { .run_count = sides->runs.count, .columns = columns_of(sides) };

	diff->total = judge_samples(diff, &experiment, &costs);
	sum_rows(diff, by_children, &costs);

	AUTO(free) struct change *changes = mem_array(costs.rows.count, sizeof(*changes));

	judge_rows(&experiment, costs.values.items, costs.rows.count, changes);
	for (size_t i = 0; i < costs.rows.count; i++)
		vector_push(&diff->rows, costs.rows.items[i])->change = changes[i];
	vector_sort(&diff->rows, compare_rows);
}

void diff_deinit(struct diff *diff)
{
	vector_free(&diff->rows);
}

const char *diff_event_name(const struct diff *diff)
{
	return diff->sides->event == NO_ID
		       ? ELAPSED_EVENT
		       : profile_event_name(diff->view->profile, diff->sides->event);
}

const char *diff_unit(const struct diff *diff)
{
	return diff->sides->event == NO_ID
		       ? "ns"
		       : profile_event_unit(diff->view->profile, diff->sides->event);
}

static bool exceeds(const struct diff *diff, const struct change *change, double percent)
{
	return change->verdict == VERDICT_SLOWER &&
	       change->change > diff->total.before * percent / 100;
}

struct error *diff_find_regression(const struct diff *diff, double percent, struct regression *out)
{
	*out = (struct regression){ 0 };
	TRY(sides_check_for_gate(diff->sides));
	vector_each (row, &diff->rows) {
		if (exceeds(diff, &row->change, percent)) {
			out->name = view_text(diff->view, row->key.texts[diff->order->count - 1]);
			out->change = row->change.change;
			return NULL;
		}
	}
	if (exceeds(diff, &diff->total, percent))
		*out = (struct regression){ "the total", diff->total.change };
	return NULL;
}
