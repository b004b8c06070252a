#include "report/diff/print.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "report/diff/change_print.h"
#include "report/table/print.h"

enum {
	LINES_AROUND_ROWS = 14
};

char *diff_cost_text(const struct diff *diff, double cost, bool with_sign)
{
	const char *sign = !with_sign ? "" : cost < 0 ? "-" : "+";

	if (fabs(cost) < 0.5)
		return mem_strdup("0");
	if (strcmp(diff_unit(diff), "ns") == 0)
		return mem_printf("%s%s", sign, units_duration(fabs(cost)).text);
	return mem_printf("%s%s", sign, units_count(fmin(fabs(cost) + 0.5, 0x1p63)).text);
}

// The mean over a side's runs; NAN unless all of them have it.
static double mean_time(const struct run_sets *run_sets, enum side side, enum trace_end_flag which)
{
	double sum = 0;

	for (size_t i = 0; i < run_sets->run_count[side]; i++) {
		const struct trace_end *end = &run_sets_run(run_sets, side, i)->end;

		if (!(end->flags & which))
			return NAN;
		sum += which == END_HAS_ELAPSED ? end->elapsed
						: (double)end->user_time + end->system_time;
	}
	return sum / run_sets->run_count[side];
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
	AUTO(free) char *event = text_printable(diff_event_name(diff));

	printer_begin_table(printer, NULL);
	printer_add_columns(printer, columns);
	for (enum side side = BEFORE; side < SIDES; side++) {
		double elapsed = mean_time(run_sets, side, END_HAS_ELAPSED);
		double cpu_time = mean_time(run_sets, side, END_HAS_CPU_TIME);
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
		AUTO(free) char *margin = diff_cost_text(diff, change_margin(change), false);

		texts.before = diff_cost_text(diff, change->before, false);
		texts.after = diff_cost_text(diff, change->after, false);
		texts.change = diff_cost_text(diff, change->change, true);
		texts.margin = mem_printf("±%s", margin);
	}
	changes_add_cells(printer, change, &texts, verdict_name(change->verdict));
}

static void add_total(struct printer *printer, const struct diff *diff)
{
	for (size_t key = 0; has_keys(printer, diff) && key < diff->order->count; key++)
		printer_add_cells(printer, key ? "" : "[total]");
	add_change(printer, diff, &diff->total);
}

// Returns how many rows did not fit on the screen. A row that is slower or faster is always shown.
static size_t add_rows(struct printer *printer, const struct diff *diff, double percent_limit)
{
	size_t height = printer_is_for_people(printer) ? printer->output->height : SIZE_MAX;
	size_t screenful = MAX(height - MIN(height, LINES_AROUND_ROWS), REPORT_FEWEST_ROWS);
	size_t count = 0, hidden = 0;

	vector_each (row, &diff->rows)
		count += fabs(row->change.change) >= diff->total.before * percent_limit / 100;
	for (size_t i = 0; i < count; i++) {
		const struct diff_row *row = &diff->rows.items[i];

		if (i >= screenful && row->change.verdict < VERDICT_SLOWER) {
			hidden++;
			continue;
		}
		report_add_sort_cells(printer, diff->view, diff->order, &row->key);
		add_change(printer, diff, &row->change);
	}
	return hidden;
}

void diff_print(const struct diff *diff, double percent_limit, const struct output *output)
{
	struct printer printer;

	printer_begin(&printer, output);
	if (output_is_for_people(output))
		show_summary(&printer, diff);
	changes_begin(&printer, diff->run_sets, diff_event_name(diff), diff_unit(diff),
		      &diff->total, verdict_name(diff->total.verdict));
	if (has_keys(&printer, diff))
		report_add_sort_columns(&printer, diff->order);
	changes_add_columns(&printer, false);
	if (output->format != FORMAT_JSON) // JSON has the total apart from the rows.
		add_total(&printer, diff);

	size_t hidden = add_rows(&printer, diff, percent_limit);

	printer_end_table(&printer);
	printer_end(&printer);
	report_print_rest(hidden, "smaller change", "", output);
}
