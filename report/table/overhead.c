// The columns and cells of the overhead table.
//
// A row's call tree is drawn beneath it for people. In CSV each branch is a record that repeats the
// row's keys. In JSON it is a flat list with depths, as few parsers nest as deep as a stack.
#include "report/table/overhead.h"

#include <math.h>
#include <string.h>

#include "report/table/detail_columns.h"
#include "report/table/heap_columns.h"

// For people, these columns follow the events' shares.
enum {
	ORDER_CHILDREN = 1,
	ORDER_SAMPLES,
	ORDER_METRICS,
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

void overhead_begin_table(struct overhead *report, const char *share_title)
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

bool overhead_build_waker_tree(struct overhead *report, size_t row)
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

// NULL unless the table is of waits.
static const struct wait_lengths *wait_lengths_of(const struct overhead *report,
						  const struct row *row)
{
	if (!report->wait_lengths)
		return NULL;
	return &report->wait_lengths[row - report->group.histograms.items[0].rows.items];
}

void overhead_add_row(struct overhead *report, size_t row)
{
	const struct histogram *histogram = &report->group.histograms.items[0];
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
	detail_columns_add_cells(printer, histogram, leader);
	if (report->has_wait_columns)
		wait_columns_fill(printer, leader->own.period, wait_lengths_of(report, leader));
	if (report->has_heap_columns)
		heap_columns_fill(printer, report->event, histogram_weight(histogram, leader),
				  leader->own);
	if (has_tree)
		group_rows_build_tree(&report->group, row, &report->options->tree, &report->tree);
	if (has_tree && printer->output->format == FORMAT_JSON)
		add_json_tree(report, "tree");
	if (printer->output->format == FORMAT_JSON && overhead_build_waker_tree(report, row))
		add_json_tree(report, "waker_tree");
	printer_end_row(printer);
	if (has_tree && printer->output->format == FORMAT_CSV)
		add_csv_tree(report, row);
}
