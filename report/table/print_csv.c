// report/table/print_csv.c: the table as CSV. Each branch of a tree is a record that repeats the
// keys of its row.
#include <math.h>

#include "base/csv.h"
#include "report/table/metrics.h"

struct printer {
	struct csv csv;
	const struct view *view;
	const struct report_options *options;
	VECTOR(uint32_t) members; // The events that have columns in their leaders' records.
	struct formula_set formulas;
	struct table_metrics metrics; // Of the group that is being written.
};

static void write_titles(struct printer *printer)
{
	const struct report_options *options = printer->options;
	struct csv *csv = &printer->csv;

	csv_text(csv, "event");
	for (size_t key = 0; key < options->order.count; key++)
		csv_text(csv, options->order.keys[key]->name);
	csv_text(csv, "samples");
	csv_text(csv, "period");
	csv_text(csv, "overhead");
	if (options->children != CHILDREN_OFF)
		csv_text(csv, "children");
	vector_each (member, &printer->members) {
		const char *name = profile_event_name(printer->view->profile, *member);
		AUTO(free) char *period = mem_printf("period:%s", name);
		AUTO(free) char *overhead = mem_printf("overhead:%s", name);

		csv_text(csv, period);
		csv_text(csv, overhead);
	}
	vector_each (metric, &printer->formulas.metrics) {
		AUTO(free) char *title = mem_printf("metric:%s", metric->name);

		csv_text(csv, title);
	}
	if (printer->formulas.verdicts.count)
		csv_text(csv, "verdict");
	if (options->tree.direction != TREE_NONE) {
		csv_text(csv, "depth");
		csv_text(csv, "frame_dso");
		csv_text(csv, "frame_sym");
	}
	csv_end_record(csv);
}

// The cells stay empty for a branch, and for the members of other groups.
static void write_members(struct printer *printer, const struct columns *columns, size_t row,
			  bool is_branch)
{
	size_t column = 1; // Both lists are in the order of the events.

	vector_each (member, &printer->members) {
		if (is_branch || column == columns->events.count ||
		    columns->events.items[column] != *member) {
			csv_text(&printer->csv, "");
			csv_text(&printer->csv, "");
			continue;
		}
		struct weight own = columns_cell(columns, row, column++)->own;

		csv_count(&printer->csv, own.period);
		csv_real(&printer->csv, weight_percent(own, printer->view->events[*member].total));
	}
}

static void write_metrics(struct printer *printer, size_t row, bool is_branch)
{
	struct row_metrics metrics;

	table_metrics_of_row(&printer->metrics, row, &metrics);
	for (size_t i = 0; i < printer->formulas.metrics.count; i++) {
		if (is_branch || isnan(metrics.values[i]))
			csv_text(&printer->csv, "");
		else
			csv_real(&printer->csv, metrics.values[i]);
	}
	if (printer->formulas.verdicts.count)
		csv_text(&printer->csv, metrics.verdict && !is_branch ? metrics.verdict : "");
}

// Writes the row itself if `branch` is NULL.
static void write_record(struct printer *printer, const struct columns *columns, size_t row,
			 const struct branch *branch)
{
	const struct report_options *options = printer->options;
	const struct view *view = printer->view;
	const struct row *leader = columns_cell(columns, row, 0);
	struct weight weight = branch ? branch->weight : leader->own;
	struct weight whole = view->events[columns->events.items[0]].total;
	struct csv *csv = &printer->csv;

	csv_text(csv, profile_event_name(view->profile, columns->events.items[0]));
	for (size_t key = 0; key < options->order.count; key++)
		csv_text(csv, view_text(view, columns->rows.items[row].key.texts[key]));
	csv_count(csv, weight.samples);
	csv_count(csv, weight.period);
	csv_real(csv, weight_percent(weight, whole));
	if (options->children != CHILDREN_OFF && branch)
		csv_text(csv, "");
	else if (options->children != CHILDREN_OFF)
		csv_real(csv, weight_percent(leader->total, whole));
	write_members(printer, columns, row, branch);
	write_metrics(printer, row, branch);
	if (options->tree.direction != TREE_NONE) {
		csv_count(csv, branch ? branch->depth : 0);
		csv_text(csv, branch ? view_text(view, branch->frame->key.object_name) : "");
		csv_text(csv, branch ? view_text(view, branch->frame->key.label) : "");
	}
	csv_end_record(csv);
}

static void write_group(struct printer *printer, uint32_t leader)
{
	SCOPED(vector_free) call_tree tree = { 0 };
	SCOPED(columns_deinit) struct columns columns;

	columns_init(&columns, printer->view, leader, printer->options);
	table_metrics_init(&printer->metrics, &printer->formulas, &columns);
	for (size_t row = 0; row < columns.rows.count; row++) {
		write_record(printer, &columns, row, NULL);
		columns_build_tree(&columns, row, &printer->options->tree, &tree);
		vector_each (branch, &tree)
			write_record(printer, &columns, row, branch);
	}
	table_metrics_deinit(&printer->metrics);
}

void report_print_csv(const struct view *view, const struct report_options *options,
		      const struct output *output)
{
	struct printer printer = { .csv.out = output->file, .view = view, .options = options };

	for (uint32_t event = view->first_event; event < view->end_event; event++) {
		if (columns_leader(view, event) != event)
			vector_push(&printer.members, event);
	}
	error_free(profile_formulas(view->profile, &printer.formulas));
	write_titles(&printer);
	for (uint32_t event = view->first_event; event < view->end_event; event++) {
		if (columns_leader(view, event) == event)
			write_group(&printer, event);
	}
	vector_free(&printer.members);
	formula_set_deinit(&printer.formulas);
}
