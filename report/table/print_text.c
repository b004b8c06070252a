// report/table/print_text.c: the table for people, under a summary of the recording.
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "report/table/draw_tree.h"
#include "report/table/metrics.h"
#include "report/table/summary.h"

enum {
	LINES_AROUND_TABLE = 10, // The summary, the last line, a warning and the prompt.
	FEWEST_ROWS = 3,
};

size_t report_line_limit(const struct output *output, size_t tables)
{
	size_t screenful = output->height - MIN(output->height, LINES_AROUND_TABLE);

	return MAX(screenful / tables, FEWEST_ROWS);
}

void report_add_key_columns(struct table *table, const struct sort_order *order, size_t first_key)
{
	for (size_t i = first_key; i < order->count; i++) {
		const struct sort_key *key = order->keys[i];

		table_add_column(table, key->title, key->is_number ? COLUMN_NUMBER : COLUMN_TEXT);
	}
}

void report_print_rest(size_t count, const char *noun, const char *remark,
		       const struct output *output)
{
	if (count)
		fprintf(output->file, "%s… %s %s%s%s; `| less` shows all%s\n", output->faint,
			units_count(count).text, noun, units_plural(count), remark, output->plain);
}

// Without a key that depends on the frame, the column would only repeat the one beside it.
static bool shows_children(const struct report_options *options)
{
	return options->children != CHILDREN_OFF && sort_order_uses_frames(&options->order);
}

// The title lasts as long as the profile.
static const char *event_title(struct profile *profile, uint32_t event)
{
	AUTO(free) char *name = text_printable(profile_event_name(profile, event));

	return profile_text(profile, strings_add(&profile->strings, name));
}

// Metrics take the place of the members' shares, for there is no room for both.
static size_t share_count(const struct table_metrics *metrics)
{
	return metrics->shown.count ? 1 : metrics->columns->events.count;
}

static void add_columns(struct table *table, const struct table_metrics *metrics,
			const struct report_options *options)
{
	const struct columns *columns = metrics->columns;
	struct profile *profile = columns->histograms.items->view->profile;
	bool children_first = options->children == CHILDREN_FIRST;

	if (shows_children(options) && children_first)
		table_add_column(table, "Children", COLUMN_NUMBER);
	for (size_t i = 0; i < share_count(metrics); i++)
		table_add_column(table,
				 columns->events.count > 1
					 ? event_title(profile, columns->events.items[i])
					 : "Overhead",
				 COLUMN_NUMBER);
	if (shows_children(options) && !children_first)
		table_add_column(table, "Children", COLUMN_NUMBER);
	if (options->show_samples)
		table_add_column(table, "Samples", COLUMN_NUMBER);
	vector_each (index, &metrics->shown)
		table_add_column(table, metrics->formulas->metrics.items[*index].name,
				 COLUMN_NUMBER);
	report_add_key_columns(table, &options->order, 0);
}

void report_add_share(struct table *table, const struct histogram *histogram, struct weight part)
{
	char text[16];

	snprintf(text, sizeof(text), "%.2f%%", weight_percent(part, histogram->event->total));
	table_add_cell(table, text);
}

static void add_metrics(struct table *table, const struct table_metrics *metrics, size_t row)
{
	struct row_metrics derived;

	table_metrics_of_row(metrics, row, &derived);
	vector_each (index, &metrics->shown) {
		double value = derived.values[*index];
		bool is_percent = strcmp(metrics->formulas->metrics.items[*index].unit, "%") == 0;
		int decimals = fabs(value) < 1000 ? 2 : 0;
		AUTO(free)
		char *text = mem_printf("%.*f%s", decimals, value, is_percent ? "%" : "");

		table_add_cell(table, isnan(value) ? "-" : text);
	}
}

static void explain_metrics(const struct table_metrics *metrics, const struct output *output)
{
	if (!metrics->shown.count)
		return;
	putc('\n', output->file);
	vector_each (index, &metrics->shown) {
		const struct metric *metric = &metrics->formulas->metrics.items[*index];
		AUTO(free)
		char *line = mem_printf("%s: %s%s%s", metric->name, metric->label,
					*metric->unit ? ", " : "", metric->unit);
		AUTO(free) char *printable = text_printable(line);

		fprintf(output->file, "%s%s%s\n", output->faint, printable, output->plain);
	}
	fprintf(output->file, "%s-: fewer than %d samples, or nothing to divide by%s\n",
		output->faint, FEWEST_METRIC_SAMPLES, output->plain);
}

static void add_cells(struct table *table, const struct table_metrics *metrics, size_t row,
		      const struct report_options *options)
{
	const struct columns *columns = metrics->columns;
	const struct histogram *histograms = columns->histograms.items;
	const struct row *leader = columns_cell(columns, row, 0);
	bool children_first = options->children == CHILDREN_FIRST;

	if (shows_children(options) && children_first)
		report_add_share(table, histograms, leader->total);
	for (size_t i = 0; i < share_count(metrics); i++) {
		struct weight own = columns_cell(columns, row, i)->own;

		// Most of a long table is rows of a sample or two.
		if (row && own.period == columns_cell(columns, row - 1, i)->own.period)
			table_repeat_cell(table);
		else
			report_add_share(table, &histograms[i], own);
	}
	if (shows_children(options) && !children_first)
		report_add_share(table, histograms, leader->total);
	if (options->show_samples)
		table_add_cell(table, units_count(leader->own.samples).text);
	add_metrics(table, metrics, row);
	for (size_t key = 0; key < options->order.count; key++)
		table_add_cell(table, view_text(histograms->view,
						columns->rows.items[row].key.texts[key]));
}

static void print_remainder(const struct columns *columns, size_t from, const struct output *output)
{
	struct weight rest = { 0 }, whole = columns->histograms.items->event->total;

	for (size_t i = from; i < columns->rows.count; i++)
		weight_add(&rest, columns_cell(columns, i, 0)->own);

	AUTO(free) char *share = mem_printf(" with %.2f%% overhead", weight_percent(rest, whole));

	report_print_rest(columns->rows.count - from, "more row", share, output);
}

// Stops after `line_limit` lines, but never within a tree. Returns the number of rows printed.
static size_t print_rows(const struct table *table, struct columns *columns, size_t line_limit,
			 const struct report_options *options, const struct output *output)
{
	SCOPED(vector_free) call_tree tree = { 0 };
	const struct histogram *leader = columns->histograms.items;
	size_t count = table_row_count(table), printed = 0;

	for (size_t lines = 0; printed < count && (lines < line_limit || printed < FEWEST_ROWS);
	     printed++, lines++) {
		if (tree.count)
			putc('\n', output->file);
		columns_build_tree(columns, printed, &options->tree, &tree);
		table_print_row(table, printed, output->file);
		if (tree.count)
			lines += 1 + tree_draw(&tree, leader->view, leader->event->total, output);
	}
	return printed;
}

static void print_table(const struct view *view, uint32_t leader, size_t line_limit,
			const struct formula_set *formulas, const struct report_options *options,
			const struct output *output)
{
	SCOPED(table_metrics_deinit) struct table_metrics metrics = { 0 };
	SCOPED(table_deinit) struct table table = { 0 };
	SCOPED(columns_deinit) struct columns columns;

	columns_init(&columns, view, leader, options);
	vector_each (event, &columns.events)
		summary_print_event(view, *event, output);
	if (!columns.rows.count) {
		fprintf(output->file, "\nNo %s to show.\n",
			view->events[leader].total.samples ? "rows" : "samples");
		return;
	}
	table_metrics_init(&metrics, formulas, &columns);
	add_columns(&table, &metrics, options);
	for (size_t i = 0; i < MIN(columns.rows.count, line_limit); i++)
		add_cells(&table, &metrics, i, options);
	putc('\n', output->file);
	table_print_heading(&table, output);

	size_t printed = print_rows(&table, &columns, line_limit, options, output);

	if (printed < columns.rows.count)
		print_remainder(&columns, printed, output);
	explain_metrics(&metrics, output);
}

void report_print_text(const struct view *view, const struct report_options *options,
		       const struct output *output)
{
	SCOPED(vector_free) VECTOR(uint32_t) leaders = { 0 };
	SCOPED(formula_set_deinit) struct formula_set formulas = { 0 };
	AUTO(error_free) struct error *unusable = profile_formulas(view->profile, &formulas);

	for (uint32_t event = view->first_event; event < view->end_event; event++) {
		if (columns_leader(view, event) == event)
			vector_push(&leaders, event);
	}
	summary_print_runs(view->profile, output);
	if (!leaders.count)
		fputs("No samples to show.\n", output->file);
	for (size_t i = 0; i < leaders.count; i++) {
		if (i)
			putc('\n', output->file);
		print_table(view, leaders.items[i], report_line_limit(output, leaders.count),
			    &formulas, options, output);
	}
	if (unusable) {
		AUTO(free) char *reason = text_printable(unusable->message);

		fprintf(output->file, "\nNo metrics: %s.\n", reason);
	}
}
