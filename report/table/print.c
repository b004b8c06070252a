// For people and in CSV, a group of events is one table, with columns for its members. In JSON
// each event has a table of its own.
#include "report/table/print.h"

#include <sys/param.h>

#include "base/text.h"
#include "report/table/detail_columns.h"
#include "report/table/draw_tree.h"
#include "report/table/heap_chart.h"
#include "report/table/heap_columns.h"
#include "report/table/overhead.h"
#include "report/table/summary.h"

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
		if (overhead_build_waker_tree(report, row)) {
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

static const char *share_title(const struct overhead *report)
{
	if (report->group.events.count > 1)
		return profile_event_name(report->view->profile, report->group.events.items[0]);
	return report->event->flags & EVENTS_OF_HEAP ? "Share" : "Overhead";
}

static void show_table(struct overhead *report)
{
	const struct group_rows *group = &report->group;
	const struct output *output = report->printer.output;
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
	overhead_begin_table(report, share_title(report));
	for (size_t row = 0; row < count; row++)
		overhead_add_row(report, row);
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
	overhead_begin_table(report, NULL);
	for (size_t row = 0; row < count; row++)
		overhead_add_row(report, row);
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
		overhead_begin_table(&report, NULL);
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
