#include "report/table/imbalance.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/csv.h"
#include "base/table.h"
#include "base/units.h"
#include "report/table/summary.h"

struct spread {
	struct row_key key;
	uint64_t least, greatest, sum;
	uint32_t greatest_rank;
	size_t ranks; // That have the row.
	double mean, excess; // The excess is that of the greatest over the mean.
};

struct imbalance {
	const struct view *view;
	const struct sort_order *order;
	uint32_t event;
	size_t ranks; // That sampled the event.
	VECTOR(struct spread) rows; // Worst first.
};

// Of all runs if `event` is NO_ID.
static size_t count_ranks(const struct profile *profile, uint32_t event)
{
	SCOPED(intern_free) INTERN(struct { uint32_t key; }) ranks = { 0 };

	vector_each (run, &profile->runs) {
		if (event == NO_ID || intern_find(&run->events, event) != NO_ID)
			intern_id(&ranks, run->row.rank);
	}
	return ranks.count;
}

static void add_cost(struct spread *spread, uint32_t rank, uint64_t cost)
{
	if (!spread->ranks || cost > spread->greatest ||
	    (cost == spread->greatest && rank < spread->greatest_rank)) {
		spread->greatest = cost;
		spread->greatest_rank = rank;
	}
	spread->least = spread->ranks++ ? MIN(spread->least, cost) : cost;
	spread->sum += cost;
}

static int compare_spreads(const void *left, const void *right)
{
	const struct spread *a = left, *b = right;

	if (a->excess != b->excess)
		return COMPARE(b->excess, a->excess);
	return COMPARE(b->sum, a->sum) ?: memcmp(&a->key, &b->key, sizeof(a->key));
}

static void imbalance_init(struct imbalance *imbalance, const struct view *view, uint32_t event,
			   const struct report_options *options)
{
	SCOPED(intern_free) INTERN(struct spread) spreads = { 0 };
	SCOPED(histogram_deinit) struct histogram histogram;
	struct sort_order order = options->order;

	*imbalance = (struct imbalance){ view, &options->order, event,
					 .ranks = count_ranks(view->profile, event) };
	order.keys[order.count++] = sort_key_named("rank");
	histogram_init(&histogram, view, event, &order,
		       options->children == CHILDREN_FIRST ? CHILDREN_FIRST : CHILDREN_OFF);
	vector_each (row, &histogram.rows) {
		struct row_key key = histogram_key(&histogram, row);
		uint32_t rank = view->profile->runs.items[histogram_run(&histogram, row)].row.rank;

		key.texts[order.count - 1] = 0;
		add_cost(intern_item(&spreads, key), rank,
			 histogram_weight(&histogram, row).period);
	}
	vector_each (spread, &spreads) {
		struct weight sum = { .period = spread->sum };

		if (spread->ranks < imbalance->ranks)
			spread->least = 0;
		spread->mean = (double)spread->sum / imbalance->ranks;
		spread->excess = spread->greatest - spread->mean;
		if (weight_percent(sum, histogram.event->total) >= options->percent_limit)
			vector_push(&imbalance->rows, *spread);
	}
	vector_sort(&imbalance->rows, compare_spreads);
}

static void imbalance_deinit(struct imbalance *imbalance)
{
	vector_free(&imbalance->rows);
}

static void write_json(struct json *json, const struct imbalance *imbalance)
{
	const struct view *view = imbalance->view;

	json_begin_object(json, NULL);
	json_text(json, "name", profile_event_name(view->profile, imbalance->event));
	json_text(json, "unit", profile_event_unit(view->profile, imbalance->event));
	json_count(json, "ranks", imbalance->ranks);
	json_begin_array(json, "rows");
	vector_each (row, &imbalance->rows) {
		json_begin_object(json, NULL);
		for (size_t key = 0; key < imbalance->order->count; key++)
			json_text(json, imbalance->order->keys[key]->name,
				  view_text(view, row->key.texts[key]));
		json_count(json, "least", row->least);
		json_real(json, "mean", row->mean);
		json_count(json, "greatest", row->greatest);
		json_count(json, "greatest_rank", row->greatest_rank);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void write_csv_titles(struct csv *csv, const struct sort_order *order)
{
	static const char *const titles[] = { "least", "mean", "greatest", "greatest_rank" };

	csv_text(csv, "event");
	for (size_t key = 0; key < order->count; key++)
		csv_text(csv, order->keys[key]->name);
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		csv_text(csv, titles[i]);
	csv_end_record(csv);
}

static void write_csv(struct csv *csv, const struct imbalance *imbalance)
{
	vector_each (row, &imbalance->rows) {
		csv_text(csv, profile_event_name(imbalance->view->profile, imbalance->event));
		for (size_t key = 0; key < imbalance->order->count; key++)
			csv_text(csv, view_text(imbalance->view, row->key.texts[key]));
		csv_count(csv, row->least);
		csv_real(csv, row->mean);
		csv_count(csv, row->greatest);
		csv_count(csv, row->greatest_rank);
		csv_end_record(csv);
	}
}

static void add_cells(struct table *table, const struct imbalance *imbalance,
		      const struct spread *row)
{
	uint32_t flags = imbalance->view->profile->events.items[imbalance->event].flags;
	const double costs[] = { row->excess, row->least, row->mean, row->greatest };
	AUTO(free) char *rank = mem_printf("%" PRIu32, row->greatest_rank);

	for (size_t i = 0; i < ARRAY_SIZE(costs); i++)
		table_add_cell(table, flags & EVENT_COUNTS_NANOSECONDS
					      ? units_duration(costs[i]).text
					      : units_count(round(costs[i])).text);
	table_add_cell(table, rank);
	for (size_t key = 0; key < imbalance->order->count; key++)
		table_add_cell(table, view_text(imbalance->view, row->key.texts[key]));
}

static void print_table(const struct imbalance *imbalance, const struct output *output)
{
	static const char *const titles[] = { "Excess", "Least", "Mean", "Greatest", "In rank" };
	const struct view *view = imbalance->view;
	SCOPED(table_deinit) struct table table = { 0 };
	size_t count = MIN(imbalance->rows.count,
			   report_line_limit(output, view->end_event - view->first_event));

	if (imbalance->event != view->first_event)
		putc('\n', output->file);
	summary_print_event(view, imbalance->event, output);
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		table_add_column(&table, titles[i], COLUMN_NUMBER);
	report_add_key_columns(&table, imbalance->order, 0);
	for (size_t i = 0; i < count; i++)
		add_cells(&table, imbalance, &imbalance->rows.items[i]);
	putc('\n', output->file);
	table_print(&table, output);
	report_print_rest(imbalance->rows.count - count, "more row", "", output);
}

static struct error *check_ranks(const struct profile *profile)
{
	vector_each (run, &profile->runs) {
		if (!(run->row.flags & RUN_HAS_RANK))
			return error_new(
				"--imbalance compares ranks, and %s has none; record under "
				"a launcher, as in `mpirun hwprof record -g ./app`",
				profile_text(profile, profile->inputs.items[run->input].name));
	}
	if (count_ranks(profile, NO_ID) < 2)
		return error_new("--imbalance needs several ranks; name the traces of them all");
	return NULL;
}

struct error *imbalance_print(const struct view *view, const struct report_options *options,
			      const struct output *output)
{
	struct json json = { .out = output->file };
	struct csv csv = { .out = output->file };

	TRY(check_ranks(view->profile));
	if (output->format == FORMAT_JSON)
		report_begin_json(&json);
	else if (output->format == FORMAT_CSV)
		write_csv_titles(&csv, &options->order);
	else
		summary_print_runs(view->profile, output);
	for (uint32_t event = view->first_event; event < view->end_event; event++) {
		SCOPED(imbalance_deinit) struct imbalance imbalance;

		imbalance_init(&imbalance, view, event, options);
		if (output->format == FORMAT_JSON)
			write_json(&json, &imbalance);
		else if (output->format == FORMAT_CSV)
			write_csv(&csv, &imbalance);
		else
			print_table(&imbalance, output);
	}
	if (output->format == FORMAT_JSON)
		report_end_json(&json, view->profile);
	return NULL;
}
