// report/table/print_text.c: the table for people, under a summary of the recording.
#include <sys/param.h>

#include "base/elide.h"
#include "base/table.h"
#include "base/text.h"
#include "base/units.h"
#include "report/quality.h"
#include "report/table/draw_tree.h"
#include "report/table/print.h"

enum {
	LABEL_WIDTH = 9,
	LINES_AROUND_TABLE = 10, // The summary, the last line, a warning and the prompt.
	FEWEST_ROWS = 3,
};

PRINTF_LIKE(3)
static void print_fact(const struct output *output, const char *label, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO(free) char *text = mem_vprintf(format, arguments);
	va_end(arguments);
	AUTO(free) char *printable = text_printable(text);

	fprintf(output->file, "%s%-*s%s", output->faint, LABEL_WIDTH, label, output->plain);
	print_elided(printable, output->width - LABEL_WIDTH, output->file);
	putc('\n', output->file);
}

static void print_command(const struct profile *profile, const struct output *output)
{
	const struct run *first = profile->runs.items;
	bool all_alike = true;

	if (!profile->runs.count || !first->row.command.size)
		return;
	vector_each (run, &profile->runs)
		all_alike &= bytes_equal(run->row.command, first->row.command);

	AUTO(free) char *command = text_command_line(first->row.command);

	if (profile->runs.count == 1)
		print_fact(output, "Command", "%s", command);
	else
		print_fact(output, "Command", "%s%s (%zu runs, summed)", command,
			   all_alike ? "" : " and others", profile->runs.count);
}

static void print_timing(const struct profile *profile, const struct output *output)
{
	struct timing timing = timing_of(profile);
	struct quantity elapsed = units_duration(timing.elapsed);

	if (timing.has_elapsed && timing.has_cpu_time && timing.elapsed)
		print_fact(output, "Time", "%s elapsed, %s of CPU time, %.2f CPUs used",
			   elapsed.text, units_duration(timing.cpu_time).text,
			   (double)timing.cpu_time / timing.elapsed);
	else if (timing.has_elapsed)
		print_fact(output, "Time", "%s elapsed", elapsed.text);
}

static void print_sample_count(const struct view *view, uint32_t event, const struct output *output)
{
	const char *name = profile_event_name(view->profile, event);
	struct weight all = view->profile->events.items[event].total;
	struct weight kept = view->events[event].total;

	if (kept.samples == all.samples)
		print_fact(output, "Samples", "%s of %s", units_count(all.samples).text, name);
	else
		print_fact(output, "Samples", "%s of %s pass the filters (%s of %s)",
			   units_count(kept.samples).text, name,
			   units_share(kept.samples, all.samples).text,
			   units_count(all.samples).text);
}

// Without a key that depends on the frame, the column would only repeat the one beside it.
static bool shows_children(const struct report_options *options)
{
	return options->children != CHILDREN_OFF && sort_order_uses_frames(&options->order);
}

static void add_columns(struct table *table, const struct report_options *options)
{
	bool children_first = options->children == CHILDREN_FIRST;

	if (shows_children(options) && children_first)
		table_add_column(table, "Children", COLUMN_NUMBER);
	table_add_column(table, "Overhead", COLUMN_NUMBER);
	if (shows_children(options) && !children_first)
		table_add_column(table, "Children", COLUMN_NUMBER);
	if (options->show_samples)
		table_add_column(table, "Samples", COLUMN_NUMBER);
	for (size_t i = 0; i < options->order.count; i++) {
		const struct sort_key *key = options->order.keys[i];

		table_add_column(table, key->title, key->is_number ? COLUMN_NUMBER : COLUMN_TEXT);
	}
}

static void add_share(struct table *table, struct weight part, struct weight whole)
{
	char text[16];

	snprintf(text, sizeof(text), "%.2f%%", weight_percent(part, whole));
	table_add_cell(table, text);
}

static void add_cells(struct table *table, const struct histogram *histogram, const struct row *row,
		      const struct report_options *options)
{
	bool children_first = options->children == CHILDREN_FIRST;

	if (shows_children(options) && children_first)
		add_share(table, row->total, histogram->event->total);
	add_share(table, row->own, histogram->event->total);
	if (shows_children(options) && !children_first)
		add_share(table, row->total, histogram->event->total);
	if (options->show_samples)
		table_add_cell(table, units_count(row->own.samples).text);
	for (size_t key = 0; key < options->order.count; key++)
		table_add_cell(table, histogram_text(histogram, row, key));
}

static void print_remainder(const struct histogram *histogram, size_t from, size_t to,
			    const struct output *output)
{
	struct weight rest = { 0 };

	for (size_t i = from; i < to; i++)
		weight_add(&rest, histogram->ranking.items[i]->own);
	fprintf(output->file, "%s… %s more row%s with %.2f%% overhead; `| less` shows all%s\n",
		output->faint, units_count(to - from).text, units_plural(to - from),
		weight_percent(rest, histogram->event->total), output->plain);
}

// Stops after `line_limit` lines, but never within a tree. Returns the number of rows printed.
static size_t print_rows(const struct table *table, struct histogram *histogram, size_t line_limit,
			 const struct report_options *options, const struct output *output)
{
	SCOPED(vector_free) call_tree tree = { 0 };
	size_t count = table->cells.count / table->columns.count, printed = 0;

	for (size_t lines = 0; printed < count && (lines < line_limit || printed < FEWEST_ROWS);
	     printed++, lines++) {
		if (tree.count)
			putc('\n', output->file);
		tree_build(histogram, histogram->ranking.items[printed], &options->tree, &tree);
		table_print_row(table, printed, output->file);
		if (tree.count)
			lines += 1 +
				 tree_draw(&tree, histogram->view, histogram->event->total, output);
	}
	return printed;
}

static void print_table(const struct view *view, uint32_t event,
			const struct report_options *options, const struct output *output)
{
	SCOPED(table_deinit) struct table table = { 0 };
	SCOPED(histogram_deinit) struct histogram histogram;

	histogram_init(&histogram, view, event, &options->order, options->children);

	size_t count = histogram_count_above(&histogram, options->percent_limit);
	size_t screenful = output->height - MIN(output->height, LINES_AROUND_TABLE);
	size_t line_limit = MAX(screenful / (view->end_event - view->first_event), FEWEST_ROWS);

	if (!count) {
		fprintf(output->file, "\nNo %s to show.\n",
			histogram.event->total.samples ? "rows" : "samples");
		return;
	}
	add_columns(&table, options);
	for (size_t i = 0; i < MIN(count, line_limit); i++)
		add_cells(&table, &histogram, histogram.ranking.items[i], options);
	table_fit(&table, output->width);

	fprintf(output->file, "\n%s", output->bold);
	table_print_titles(&table, output->file);
	fprintf(output->file, "%s\n", output->plain);

	size_t printed = print_rows(&table, &histogram, line_limit, options, output);

	if (printed < count)
		print_remainder(&histogram, printed, count, output);
}

void report_print_text(const struct view *view, const struct report_options *options,
		       const struct output *output)
{
	print_command(view->profile, output);
	print_timing(view->profile, output);
	if (view->first_event == view->end_event)
		fputs("No samples to show.\n", output->file);
	for (uint32_t event = view->first_event; event < view->end_event; event++) {
		if (event != view->first_event)
			putc('\n', output->file);
		print_sample_count(view, event, output);
		print_table(view, event, options, output);
	}
}
