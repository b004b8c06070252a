#include "report/diff/print.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/markdown.h"
#include "base/text.h"
#include "base/units.h"
#include "report/table/print.h"

enum {
	LINES_AROUND_ROWS = 14,
	MARKDOWN_ROWS = 10, // Of noise, so that a comment on a pull request stays short.
};

// The mean over a side's runs; NAN unless all of them have it.
static double mean_time(const struct run_sets *run_sets, enum side side, bool is_cpu_time)
{
	double sum = 0;

	for (size_t i = 0; i < run_sets->run_count[side]; i++) {
		const struct trace_end *end = &run_sets_run(run_sets, side, i)->end;
		uint64_t time = end->elapsed;

		if (is_cpu_time ? !trace_cpu_time(end, &time) : !(end->flags & END_HAS_ELAPSED))
			return NAN;
		sum += time;
	}
	return sum / run_sets->run_count[side];
}

static char *name_for(const struct output *output, const char *name)
{
	return output->format == FORMAT_MARKDOWN ? markdown_code(name) : text_printable(name);
}

static char *what_was_measured(const struct diff *diff, const struct output *output)
{
	const char *event = diff_event_name(diff);

	if (diff->run_sets->event == NO_ID)
		return mem_strdup("elapsed time");
	return strcmp(event, "cpu-clock") == 0 ? mem_strdup("CPU time") : name_for(output, event);
}

static char *verdict_in_words(const struct diff *diff)
{
	const struct change *total = &diff->total;
	double percent = 100 * total->change / total->before;

	if (!isfinite(percent))
		return mem_strdup("No samples before the change");
	if (!diff->run_sets->can_confirm)
		return mem_printf("Too few runs for a verdict (%+.1f%% so far)", percent);

	AUTO(free) char *interval = change_percent_text(total, !change_is_confirmed(total));

	if (change_is_confirmed(total))
		return mem_printf("%s %s", interval, diff_verdict_word(diff, total->verdict));
	return mem_printf("No change found (%s)", interval);
}

static void show_headline(const struct diff *diff, const struct output *output)
{
	const struct run_sets *run_sets = diff->run_sets;
	bool is_markdown = output->format == FORMAT_MARKDOWN;
	AUTO(free) char *verdict = verdict_in_words(diff);
	AUTO(free) char *measured = what_was_measured(diff, output);
	AUTO(free) char *before = cost_text(diff_unit(diff), diff->total.before, false);
	AUTO(free) char *after = cost_text(diff_unit(diff), diff->total.after, false);
	size_t runs = MIN(run_sets->run_count[BEFORE], run_sets->run_count[AFTER]);

	fprintf(output->file, "%s%s%s: %s went from %s to %s, in %zu run%s a side.\n",
		is_markdown ? "**" : output->bold, verdict, is_markdown ? "**" : output->plain,
		measured, before, after, runs, units_plural(runs));
}

static void show_summary(struct printer *printer, const struct diff *diff)
{
	static const struct printer_column columns[] = {
		{ .title = "" },
		{ .title = "Runs", .type = TYPE_COUNT },
		{ .title = "Elapsed", .type = TYPE_DURATION },
		{ .title = "CPU time", .type = TYPE_DURATION },
		{ .title = "CPUs used", .type = TYPE_WORD },
	};
	const struct run_sets *run_sets = diff->run_sets;
	AUTO(free) char *event = name_for(printer->output, diff_event_name(diff));

	printer_begin_table(printer, NULL);
	printer_add_columns(printer, columns);
	for (enum side side = BEFORE; side < SIDES; side++) {
		double elapsed = mean_time(run_sets, side, false);
		double cpu_time = mean_time(run_sets, side, true);
		AUTO(free) char *cpus = mem_printf("%.2f", cpu_time / elapsed);

		printer_add_row(printer, side == BEFORE ? "Before" : "After",
				run_sets->run_count[side], elapsed, cpu_time,
				isfinite(cpu_time / elapsed) ? CELL(cpus) : UNKNOWN_CELL);
	}
	printer_end_table(printer);
	fprintf(printer->output->file, "\nMean %s per run:\n",
		run_sets->event == NO_ID ? "elapsed time" : event);
}

// A diff of elapsed time has only the total, so people see no keys.
static bool has_keys(const struct printer *printer, const struct diff *diff)
{
	return diff->run_sets->event != NO_ID || !printer_is_for_people(printer);
}

static void add_change(struct printer *printer, const struct diff *diff,
		       const struct change *change)
{
	SCOPED(change_texts_free) struct change_texts texts = { 0 };

	if (printer_is_for_people(printer)) {
		AUTO(free) char *margin = cost_text(diff_unit(diff), change_margin(change), false);

		texts.before = cost_text(diff_unit(diff), change->before, false);
		texts.after = cost_text(diff_unit(diff), change->after, false);
		texts.change = cost_text(diff_unit(diff), change->change, true);
		texts.margin = mem_printf("±%s", margin);
	}
	changes_add_cells(printer, change, &texts,
			  printer_is_for_people(printer) ? diff_verdict_word(diff, change->verdict)
							 : verdict_name(change->verdict));
}

static void add_total(struct printer *printer, const struct diff *diff)
{
	for (size_t key = 0; has_keys(printer, diff) && key < diff->order->count; key++)
		printer_add_cells(printer, key ? "" : "[total]");
	add_change(printer, diff, &diff->total);
}

static size_t rows_of_noise_that_fit(const struct output *output)
{
	if (output->format != FORMAT_TABLE)
		return output->format == FORMAT_MARKDOWN ? MARKDOWN_ROWS : SIZE_MAX;
	return MAX(output->height - MIN(output->height, LINES_AROUND_ROWS), REPORT_FEWEST_ROWS);
}

// Past `room` rows, shows only those that are slower or faster. Returns how many it left out.
static size_t print_rows(struct printer *printer, const struct diff *diff, double percent_limit,
			 size_t room)
{
	size_t hidden = 0;

	printer_begin_table(printer, "rows");
	if (has_keys(printer, diff))
		report_add_sort_columns(printer, diff->order);
	changes_add_columns(printer, false);
	if (printer->output->format != FORMAT_JSON) // JSON has the total apart from the rows.
		add_total(printer, diff);
	vector_each (row, &diff->rows) {
		if (fabs(row->change.change) < diff->total.before * percent_limit / 100)
			break;
		if ((size_t)(row - diff->rows.items) >= room &&
		    !change_is_confirmed(&row->change)) {
			hidden++;
			continue;
		}
		report_add_sort_cells(printer, diff->view, diff->order, &row->key);
		add_change(printer, diff, &row->change);
	}
	printer_end_table(printer);
	if (diff->total_is_from_kernel && printer_is_for_people(printer))
		fprintf(printer->output->file,
			"%sThe total is the kernel's account; the rows have only what could be "
			"sampled.\n",
			printer->output->format == FORMAT_MARKDOWN ? "\n" : "");
	return hidden;
}

static void begin(struct printer *printer, const struct diff *diff)
{
	changes_begin(printer, diff->run_sets, diff_event_name(diff), diff_unit(diff), &diff->total,
		      verdict_name(diff->total.verdict));
}

static void end_paragraph(const struct output *output)
{
	if (output->format == FORMAT_TABLE) // A table in markdown begins with an empty line.
		putc('\n', output->file);
}

void diff_print(const struct diff *diff, const struct diff_layout *layout)
{
	const struct output *output = layout->output;
	struct printer printer;

	printer_begin(&printer, output);
	if (output->format == FORMAT_MARKDOWN)
		show_headline(diff, output);
	if (output_is_for_people(output))
		show_summary(&printer, diff);
	begin(&printer, diff);

	size_t hidden =
		print_rows(&printer, diff, layout->percent_limit, rows_of_noise_that_fit(output));

	if (hidden && output->format == FORMAT_MARKDOWN)
		putc('\n', output->file);
	report_print_rest(hidden, "smaller change", "", output);
	changes_end(&printer, layout->gate);
}

static void print_callers(struct printer *printer, const struct diff *diff)
{
	size_t count = 0;

	vector_each (row, &diff->rows)
		count += row->callers != 0;
	if (!count && printer_is_for_people(printer))
		return;
	end_paragraph(printer->output);
	printer_begin_table(printer, "callers");
	printer_add_column(printer, "sym", "The change in", .type = TYPE_TEXT);
	printer_add_column(printer, "through", "Came through (innermost first)", .type = TYPE_TEXT);
	vector_each (row, &diff->rows) {
		for (size_t key = 0; row->callers && key < diff->order->count; key++) {
			if (diff->order->keys[key] == sort_key_named("sym"))
				printer_add_row(printer, view_text(diff->view, row->key.texts[key]),
						view_text(diff->view, row->callers));
		}
	}
	printer_end_table(printer);
}

void diff_print_comparison(const struct diff *diff, const struct diff_layout *layout,
			   const count_change_list *measures, bool with_noise)
{
	const struct output *output = layout->output;
	bool is_for_people = output_is_for_people(output);
	struct printer printer;

	printer_begin(&printer, output);
	if (is_for_people)
		show_headline(diff, output);
	end_paragraph(output);
	begin(&printer, diff);

	size_t hidden = print_rows(&printer, diff, layout->percent_limit,
				   is_for_people && !with_noise ? 0 : SIZE_MAX);

	if (hidden)
		fprintf(output->file, "%s%s row%s within the noise; --all shows every row.\n",
			output->format == FORMAT_MARKDOWN ? "\n" : "", units_count(hidden).text,
			hidden == 1 ? " is" : "s are");
	if (output->format != FORMAT_CSV) {
		print_callers(&printer, diff);
		end_paragraph(output);
		count_changes_print(&printer, "measures", "Also measured", measures, 0);
	}
	changes_end(&printer, layout->gate);
}
