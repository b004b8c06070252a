// For people and in CSV, a group of events is one table, with columns for its members. In JSON
// each event has a table of its own.
//
// A row's call tree is drawn beneath it for people. In CSV each branch is a record that repeats the
// row's keys. In JSON it is a flat list with depths, as few parsers nest as deep as a stack.
#include "report/table/print.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "report/table/detail_columns.h"
#include "report/table/draw_tree.h"
#include "report/table/heap_chart.h"
#include "report/table/heap_columns.h"
#include "report/table/metrics.h"
#include "report/table/summary.h"
#include "report/table/wait_columns.h"

// For people, these columns follow the events' shares.
enum {
	ORDER_CHILDREN = 1,
	ORDER_SAMPLES,
	ORDER_METRICS,
};

struct overhead {
	struct printer printer;
	const struct view *view;
	const struct report_options *options;
	struct formula_set formulas;
	VECTOR(uint32_t) leaders; // The events that have tables.
	VECTOR(uint32_t)
	members; // The others. Every table has their columns, as CSV has one header.
	bool has_wait_columns; // Likewise.

	bool has_heap_columns;

	// The current table.
	const struct profile_event *event;
	struct group_rows group;
	struct table_metrics metrics;
	struct weight whole;
	struct wait_lengths *wait_lengths; // By row, if the table is of waits.
	call_tree tree;
};

// The event's column in the current group, or 0 if it is no member of it.
static size_t column_of_member(const struct overhead *report, uint32_t event)
{
	for (size_t column = 1; column < report->group.events.count; column++) {
		if (report->group.events.items[column] == event)
			return column;
	}
	return 0;
}

static bool shows_metric(const struct overhead *report, size_t metric)
{
	vector_each (index, &report->metrics.shown) {
		if (*index == metric)
			return true;
	}
	return false;
}

static void add_member_columns(struct overhead *report, uint32_t event)
{
	const char *name = profile_event_name(report->view->profile, event);
	AUTO(free) char *period = mem_printf("period:%s", name);
	AUTO(free) char *overhead = mem_printf("overhead:%s", name);
	// People see metrics in place of the members' shares, as there is no room for both.
	bool is_shown = column_of_member(report, event) && !report->metrics.shown.count;

	printer_add_column(&report->printer, period, .type = TYPE_COUNT);
	printer_add_column(&report->printer, overhead, is_shown ? name : NULL,
			   .type = TYPE_PERCENT);
}

static void add_metric_columns(struct overhead *report)
{
	for (size_t i = 0; i < report->formulas.metrics.count; i++) {
		const char *name = report->formulas.metrics.items[i].name;
		AUTO(free) char *key = mem_printf("metric:%s", name);

		printer_add_column(&report->printer, key, shows_metric(report, i) ? name : NULL,
				   TYPE_REAL, ORDER_METRICS, .csv_only = true);
	}
	printer_add_column(&report->printer, report->formulas.verdicts.count ? "verdict" : NULL,
			   .csv_only = true);
}

static void begin_table(struct overhead *report, const char *share_title)
{
	const struct report_options *options = report->options;
	struct printer *printer = &report->printer;
	bool has_children = options->children != CHILDREN_OFF;
	// Without a key that depends on the frame, Children would only repeat Overhead.
	bool shows_children = has_children && sort_order_uses_frames(&options->order);
	bool has_tree = options->tree.direction != TREE_NONE;
	const struct printer_column weights[] = {
		{ "samples", options->show_samples ? "Samples" : NULL, TYPE_COUNT,
		  .order = ORDER_SAMPLES },
		{ "period", .type = TYPE_COUNT },
		{ "overhead", share_title, .type = TYPE_PERCENT },
		{ has_children ? "children" : NULL, shows_children ? "Children" : NULL,
		  TYPE_PERCENT,
		  .order = options->children == CHILDREN_FIRST ? ORDER_FIRST : ORDER_CHILDREN },
	};
	const struct printer_column branch[] = {
		{ has_tree ? "depth" : NULL, .type = TYPE_INTEGER, .csv_only = true },
		{ has_tree ? "frame_dso" : NULL, .csv_only = true },
		{ has_tree ? "frame_sym" : NULL, .csv_only = true },
	};

	printer_begin_table(printer, "rows");
	printer_add_column(printer, "event", .csv_only = true);
	report_add_sort_columns(printer, &options->order);
	printer_add_columns(printer, weights);
	vector_each (member, &report->members)
		add_member_columns(report, *member);
	add_metric_columns(report);
	printer_add_columns(printer, branch);
	detail_columns_add(printer, report->view, ORDER_METRICS);
	if (report->has_wait_columns)
		wait_columns_add(printer,
				 report->wait_lengths ? report->group.histograms.items : NULL);
	if (report->has_heap_columns)
		heap_columns_add(printer, report->event);
}

// Replaces the tree with that of the threads that ended the row's waits. False if there is none.
static bool build_waker_tree(struct overhead *report, size_t row)
{
	struct tree_options options = report->options->tree;
	const struct sort_order *order = &report->options->order;

	if (options.direction == TREE_NONE || !report->wait_lengths ||
	    !(sort_order_fields(order) & FIELD_WAKER || order->gathers_idle))
		return false;
	options.of_wakers = true;
	options.direction = TREE_UP;
	group_rows_build_tree(&report->group, row, &options, &report->tree);
	return report->tree.count;
}

// The cells that both a row and a branch have.
static void begin_row(struct overhead *report, size_t row, struct weight weight)
{
	const struct view *view = report->view;
	struct row_key key = group_rows_key(&report->group, row);

	printer_add_cells(&report->printer,
			  profile_event_name(view->profile, report->group.events.items[0]));
	report_add_sort_cells(&report->printer, view, &report->options->order, &key);
	printer_add_cells(&report->printer, weight.samples, weight.period,
			  weight_percent(weight, report->whole));
}

static void add_member_cells(struct overhead *report, size_t row, uint32_t event)
{
	size_t column = column_of_member(report, event);
	struct weight own = group_rows_cell(&report->group, row, column)->own;

	if (column)
		printer_add_cells(&report->printer, own.period,
				  weight_percent(own, report->view->events[event].total));
	else
		printer_add_cells(&report->printer, NO_CELL, NO_CELL);
}

static char *metric_text(const struct metric *metric, double value)
{
	if (isnan(value))
		return mem_strdup("-");
	return mem_printf("%.*f%s", fabs(value) < 1000 ? 2 : 0, value,
			  strcmp(metric->unit, "%") == 0 ? "%" : "");
}

static void add_metrics(struct overhead *report, size_t row)
{
	const struct metric *metrics = report->formulas.metrics.items;
	struct printer *printer = &report->printer;
	struct row_metrics derived;

	if (!report->formulas.metrics.count && !report->formulas.verdicts.count) {
		printer_add_cells(printer, NO_CELL); // The verdict.
		return;
	}
	table_metrics_of_row(&report->metrics, row, &derived);
	for (size_t i = 0; i < report->formulas.metrics.count; i++) {
		bool is_shown = printer_is_for_people(printer) && shows_metric(report, i);
		AUTO(free)
		char *text = is_shown ? metric_text(&metrics[i], derived.values[i]) : NULL;

		printer_add_cells(printer, SHOWN_AS(derived.values[i], text));
	}
	printer_add_cells(printer, derived.verdict);
	if (!report->metrics.shown.count)
		return;
	printer_begin_record(printer, "metrics", NULL);
	vector_each (index, &report->metrics.shown)
		printer_field(printer, metrics[*index].name, NULL, TYPE_REAL,
			      derived.values[*index]);
	printer_end_record(printer);
	printer_text(printer, "verdict", NULL, derived.verdict);
}

static void add_json_tree(struct overhead *report, const char *key)
{
	struct printer *printer = &report->printer;

	printer_begin_list(printer, key);
	vector_each (branch, &report->tree) {
		const struct frame *frame = branch->frame;

		printer_begin_record(printer, NULL, NULL);
		printer_field(printer, "depth", NULL, TYPE_INTEGER, branch->depth);
		printer_text(printer, "dso", NULL, view_text(report->view, frame->key.object_name));
		printer_text(printer, "sym", NULL, view_text(report->view, frame->key.label));
		if (frame->key.kind == FRAME_INLINED)
			printer_field(printer, "inlined", NULL, TYPE_BOOL, true);
		if (frame->key.line)
			printer_text(printer, "srcline", NULL,
				     view_text(report->view, frame->key.line));
		printer_field(printer, "samples", NULL, TYPE_COUNT, branch->weight.samples);
		printer_field(printer, "period", NULL, TYPE_COUNT, branch->weight.period);
		printer_field(printer, "overhead", NULL, TYPE_PERCENT,
			      weight_percent(branch->weight, report->whole));
		printer_end_record(printer);
	}
	printer_end_list(printer);
}

static void add_csv_tree(struct overhead *report, size_t row)
{
	// A branch has no children's share, members, metrics or verdict.
	size_t blanks = 1 + 2 * report->members.count + report->formulas.metrics.count + 1;

	vector_each (branch, &report->tree) {
		begin_row(report, row, branch->weight);
		for (size_t i = 0; i < blanks; i++)
			printer_add_cells(&report->printer, NO_CELL);
		printer_add_cells(&report->printer, branch->depth,
				  view_text(report->view, branch->frame->key.object_name),
				  view_text(report->view, branch->frame->key.label));
		for (size_t i = 0; i < DETAIL_COLUMN_COUNT; i++)
			printer_add_cells(&report->printer, NO_CELL);
		if (report->has_wait_columns)
			wait_columns_fill(&report->printer, 0, NULL);
		if (report->has_heap_columns)
			heap_columns_fill(&report->printer, report->event, branch->weight,
					  branch->weight);
		printer_end_row(&report->printer);
	}
}

static void add_row(struct overhead *report, size_t row)
{
	const struct row *leader = group_rows_cell(&report->group, row, 0);
	struct printer *printer = &report->printer;
	bool has_tree =
		report->options->tree.direction != TREE_NONE && !printer_is_for_people(printer);

	begin_row(report, row, leader->own);
	printer_add_cells(printer, weight_percent(leader->total, report->whole));
	vector_each (member, &report->members)
		add_member_cells(report, row, *member);
	add_metrics(report, row);
	printer_add_cells(printer, 0, NO_CELL, NO_CELL);
	detail_columns_add_cells(printer, report->group.histograms.items, leader);
	if (report->has_wait_columns)
		wait_columns_fill(
			printer, leader->own.period,
			report->wait_lengths
				? &report->wait_lengths[leader -
							report->group.histograms.items->rows.items]
				: NULL);
	if (report->has_heap_columns)
		heap_columns_fill(printer, report->event,
				  histogram_weight(report->group.histograms.items, leader),
				  leader->own);
	if (has_tree)
		group_rows_build_tree(&report->group, row, &report->options->tree, &report->tree);
	if (has_tree && printer->output->format == FORMAT_JSON)
		add_json_tree(report, "tree");
	if (printer->output->format == FORMAT_JSON && build_waker_tree(report, row))
		add_json_tree(report, "waker_tree");
	printer_end_row(printer);
	if (has_tree && printer->output->format == FORMAT_CSV)
		add_csv_tree(report, row);
}

// Stops after `line_limit` lines, but never within a tree. Returns the number of rows shown.
static size_t show_rows(struct overhead *report, size_t count, size_t line_limit)
{
	const struct output *output = report->printer.output;
	bool had_tree = false;
	size_t row = 0;

	putc('\n', output->file);
	printer_show_titles(&report->printer);
	for (size_t lines = 0; row < count && (lines < line_limit || row < REPORT_FEWEST_ROWS);
	     row++, lines++) {
		if (had_tree)
			putc('\n', output->file);
		group_rows_build_tree(&report->group, row, &report->options->tree, &report->tree);
		printer_show_row(&report->printer, row);
		had_tree = report->tree.count;
		if (had_tree)
			lines += 1 + tree_draw(&report->tree, report->view,
					       report->group.events.items[0], output);
		if (build_waker_tree(report, row)) {
			fprintf(output->file, "%s%12s%s\n", output->faint, "woken by",
				output->plain);
			lines += 1 + tree_draw(&report->tree, report->view,
					       report->group.events.items[0], output);
			had_tree = true;
		}
	}
	return row;
}

static void show_rest(const struct overhead *report, size_t first)
{
	struct weight rest = { 0 };

	for (size_t row = first; row < report->group.count; row++)
		weight_add(&rest, group_rows_cell(&report->group, row, 0)->own);

	AUTO(free)
	char *share = mem_printf(" with %.2f%% overhead", weight_percent(rest, report->whole));

	report_print_rest(report->group.count - first, "more row", share, report->printer.output);
}

static void show_metric_legend(const struct overhead *report)
{
	const struct output *output = report->printer.output;

	putc('\n', output->file);
	vector_each (index, &report->metrics.shown) {
		const struct metric *metric = &report->formulas.metrics.items[*index];
		AUTO(free)
		char *line = mem_printf("%s: %s%s%s", metric->name, metric->label,
					*metric->unit ? ", " : "", metric->unit);
		AUTO(free) char *printable = text_printable(line);

		fprintf(output->file, "%s%s%s\n", output->faint, printable, output->plain);
	}
	fprintf(output->file, "%s-: fewer than %d samples, or nothing to divide by%s\n",
		output->faint, FEWEST_METRIC_SAMPLES, output->plain);
}

static void show_table(struct overhead *report)
{
	const struct group_rows *group = &report->group;
	const struct output *output = report->printer.output;
	const char *leader = profile_event_name(report->view->profile, group->events.items[0]);
	size_t line_limit = report_line_limit(output, report->leaders.count);
	size_t count = MIN(group->count, line_limit);

	if (group->events.items[0] != report->leaders.items[0])
		putc('\n', output->file);
	vector_each (event, &group->events)
		summary_print_event(report->view, *event, output);
	if (!count) {
		fprintf(output->file, "\nNo %s to show.\n",
			report->whole.samples ? "rows" : "samples");
		return;
	}
	begin_table(report, group->events.count > 1		    ? leader
			    : report->event->flags & EVENTS_OF_HEAP ? "Share"
								    : "Overhead");
	for (size_t row = 0; row < count; row++)
		add_row(report, row);
	show_rest(report, show_rows(report, count, line_limit));
	printer_end_table(&report->printer);
	if (report->metrics.shown.count)
		show_metric_legend(report);
	if (report->wait_lengths)
		wait_columns_explain(group->histograms.items, report->wait_lengths, output);
}

static void write_metric_legend(struct overhead *report)
{
	static const struct printer_column columns[] = { { .key = "name" },
							 { .key = "label" },
							 { .key = "unit" } };

	printer_begin_table(&report->printer, "metrics");
	printer_add_columns(&report->printer, columns);
	vector_each (index, &report->metrics.shown) {
		const struct metric *metric = &report->formulas.metrics.items[*index];

		printer_add_row(&report->printer, metric->name, metric->label, metric->unit);
	}
	printer_end_table(&report->printer);
}

static void write_table(struct overhead *report)
{
	struct printer *printer = &report->printer;
	bool is_json = printer->output->format == FORMAT_JSON;
	size_t count = report->group.count;

	report_begin_event(printer, report->view->profile, report->group.events.items[0]);
	printer_field(printer, "samples", NULL, TYPE_COUNT, report->whole.samples);
	printer_field(printer, "period", NULL, TYPE_COUNT, report->whole.period);
	if (report->event->flags & EVENTS_OF_HEAP)
		printer_field(printer, "error", NULL, TYPE_COUNT, heap_error(report->whole));
	if (is_json && report->metrics.shown.count)
		write_metric_legend(report);
	if (is_json) // The rows that only members have are in their own tables.
		count = histogram_count_above(report->group.histograms.items,
					      report->options->percent_limit);
	begin_table(report, NULL);
	for (size_t row = 0; row < count; row++)
		add_row(report, row);
	printer_end_table(printer);
	printer_end_record(printer);
}

static void print_table(struct overhead *report, uint32_t event)
{
	const struct view *view = report->view;
	// In JSON, the members serve only for the metrics of their leader.
	bool with_members = report->members.count || report->formulas.metrics.count;

	bool is_of_waits = has_single_waits(view, event);
	const struct report_options *usual = report->options;
	struct report_options for_waits = *usual;

	for_waits.order = usual->wait_order;
	if (is_of_waits && for_waits.order.count && printer_is_for_people(&report->printer))
		report->options = &for_waits;
	group_rows_init(&report->group, view, event, with_members, report->options);
	if (is_of_waits && report->group.events.count == 1)
		report->wait_lengths = wait_lengths_by_row(report->group.histograms.items);
	table_metrics_init(&report->metrics, &report->formulas, &report->group);
	if (group_leader_of(view, event) != event)
		report->metrics.shown.count = 0; // Only a leader has metrics.
	report->event = &view->profile->events.items[event];
	report->whole = view->events[event].total;
	if (printer_is_for_people(&report->printer))
		show_table(report);
	else
		write_table(report);
	table_metrics_deinit(&report->metrics);
	group_rows_deinit(&report->group);
	free(TAKE(report->wait_lengths));
	report->options = usual;
}

static void overhead_deinit(struct overhead *report)
{
	formula_set_deinit(&report->formulas);
	vector_free(&report->leaders);
	vector_free(&report->members);
	vector_free(&report->tree);
}

void report_print(const struct view *view, const struct report_options *options,
		  const struct output *output)
{
	SCOPED(overhead_deinit) struct overhead report = { .view = view, .options = options };
	AUTO(error_free) struct error *unusable = profile_formulas(view->profile, &report.formulas);

	for (uint32_t event = view->first_event; event < view->end_event; event++) {
		if (!detail_columns_suit(view, event))
			continue;
		if (output->format == FORMAT_JSON || group_leader_of(view, event) == event)
			vector_push(&report.leaders, event);
		else
			vector_push(&report.members, event);
		report.has_wait_columns |= has_single_waits(view, event);
		report.has_heap_columns |=
			(view->profile->events.items[event].flags & EVENTS_OF_HEAP) != 0;
	}
	report_begin(&report.printer, view->profile, output);
	if (report.has_heap_columns)
		heap_chart_draw(view->profile, output);
	vector_each (leader, &report.leaders)
		print_table(&report, *leader);
	if (!report.leaders.count && output->format == FORMAT_CSV) { // It still has a header.
		begin_table(&report, NULL);
		printer_end_table(&report.printer);
	}
	report_end(&report.printer, view->profile);
	if (!report.leaders.count && output_is_for_people(output))
		fputs("No samples to show.\n", output->file);
	if (unusable && output_is_for_people(output)) {
		AUTO(free) char *reason = text_printable(unusable->message);

		fprintf(output->file, "\nNo metrics: %s.\n", reason);
	}
}
