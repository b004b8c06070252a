#include "report/diff/print.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "report/diff/change_print.h"
#include "report/table/print.h"

enum {
	LINES_AROUND_ROWS = 14,
	FEWEST_ROWS = 3
};

static void print_json(const struct diff *diff, size_t count, FILE *out)
{
	struct json json = { .out = out };

	json_begin_object(&json, NULL);
	changes_write_json_subject(&json, diff->run_sets, diff_event_name(diff), diff_unit(diff));
	json_begin_object(&json, "total");
	change_write_json(&json, &diff->total, verdict_name(diff->total.verdict));
	json_end_object(&json);
	json_begin_array(&json, "rows");
	for (size_t i = 0; i < count; i++) {
		const struct diff_row *row = &diff->rows.items[i];

		json_begin_object(&json, NULL);
		for (size_t key = 0; key < diff->order->count; key++)
			json_text(&json, diff->order->keys[key]->name,
				  view_text(diff->view, row->key.texts[key]));
		change_write_json(&json, &row->change, verdict_name(row->change.verdict));
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

// The total has no row.
static const char *key_text(const struct diff *diff, const struct diff_row *row, size_t key)
{
	if (row)
		return view_text(diff->view, row->key.texts[key]);
	return key ? "" : "[total]";
}

static void write_csv_record(struct csv *csv, const struct diff *diff, const struct diff_row *row)
{
	const struct change *change = row ? &row->change : &diff->total;

	for (size_t key = 0; key < diff->order->count; key++)
		csv_text(csv, key_text(diff, row, key));
	change_write_csv(csv, change, verdict_name(change->verdict));
}

static void print_csv(const struct diff *diff, size_t count, FILE *out)
{
	struct csv csv = { .out = out };

	for (size_t key = 0; key < diff->order->count; key++)
		csv_text(&csv, diff->order->keys[key]->name);
	change_write_csv_titles(&csv);
	write_csv_record(&csv, diff, NULL);
	for (size_t i = 0; i < count; i++)
		write_csv_record(&csv, diff, &diff->rows.items[i]);
}

char *diff_cost_text(const struct diff *diff, double cost, bool with_sign)
{
	const char *sign = !with_sign ? "" : cost < 0 ? "-" : "+";

	if (fabs(cost) < 0.5)
		return mem_strdup("0");
	if (strcmp(diff_unit(diff), "ns") == 0)
		return mem_printf("%s%s", sign, units_duration(fabs(cost)).text);
	return mem_printf("%s%s", sign, units_count(fmin(fabs(cost) + 0.5, 0x1p63)).text);
}

static void add_owned_cell(struct table *table, char *text)
{
	table_add_cell(table, text);
	free(text);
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

static char *time_text(double time)
{
	return mem_strdup(isfinite(time) ? units_duration(time).text : "unknown");
}

static void print_summary(const struct run_sets *run_sets, const struct output *output)
{
	static const char *const titles[] = { "Runs", "Elapsed", "CPU time", "CPUs used" };
	SCOPED(table_deinit) struct table table = { 0 };

	table_add_column(&table, "", COLUMN_TEXT);
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		table_add_column(&table, titles[i], COLUMN_NUMBER);
	for (enum side side = BEFORE; side < SIDES; side++) {
		double elapsed = mean_time(run_sets, side, END_HAS_ELAPSED);
		double cpu_time = mean_time(run_sets, side, END_HAS_CPU_TIME);

		table_add_cell(&table, side == BEFORE ? "Before" : "After");
		table_add_cell(&table, units_count(run_sets->run_count[side]).text);
		add_owned_cell(&table, time_text(elapsed));
		add_owned_cell(&table, time_text(cpu_time));
		add_owned_cell(&table, isfinite(cpu_time / elapsed)
					       ? mem_printf("%.2f", cpu_time / elapsed)
					       : mem_strdup("unknown"));
	}
	table_print(&table, output);
}

static void add_row(struct table *table, const struct diff *diff, const struct diff_row *row)
{
	const struct change *change = row ? &row->change : &diff->total;
	AUTO(free) char *margin = diff_cost_text(diff, change_margin(change), false);

	add_owned_cell(table, diff_cost_text(diff, change->before, false));
	add_owned_cell(table, diff_cost_text(diff, change->after, false));
	add_owned_cell(table, diff_cost_text(diff, change->change, true));
	add_owned_cell(table, mem_printf("±%s", margin));
	table_add_cell(table, verdict_name(change->verdict));
	for (size_t key = 0; key < diff->order->count && diff->run_sets->event != NO_ID; key++)
		table_add_cell(table, key_text(diff, row, key));
}

static void print_rows(const struct diff *diff, size_t count, const struct output *output)
{
	static const char *const titles[] = { "Before", "After", "Change", "Interval", "Verdict" };
	SCOPED(table_deinit) struct table table = { 0 };
	SCOPED(vector_free) verdict_list verdicts = { 0 };
	size_t screenful =
		MAX(output->height - MIN(output->height, LINES_AROUND_ROWS), FEWEST_ROWS);

	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		table_add_column(&table, titles[i], COLUMN_NUMBER);
	if (diff->run_sets->event != NO_ID)
		report_add_key_columns(&table, diff->order, 0);
	add_row(&table, diff, NULL);
	vector_push(&verdicts, diff->total.verdict);
	for (size_t i = 0; i < count; i++) {
		const struct diff_row *row = &diff->rows.items[i];

		// A screen's end never hides a verdict.
		if (i < screenful || row->change.verdict >= VERDICT_SLOWER) {
			add_row(&table, diff, row);
			vector_push(&verdicts, row->change.verdict);
		}
	}
	changes_print_table(&table, &verdicts, output);
	report_print_rest(count + 1 - verdicts.count, "smaller change", "", output);
}

void diff_print(const struct diff *diff, double percent_limit, const struct output *output)
{
	size_t count = 0;

	vector_each (row, &diff->rows)
		count += fabs(row->change.change) >= diff->total.before * percent_limit / 100;
	if (output->format == FORMAT_JSON) {
		print_json(diff, count, output->file);
	} else if (output->format == FORMAT_CSV) {
		print_csv(diff, count, output->file);
	} else {
		AUTO(free) char *event = text_printable(diff_event_name(diff));

		print_summary(diff->run_sets, output);
		fprintf(output->file, "\nMean %s per run:\n",
			diff->run_sets->event == NO_ID ? "elapsed time" : event);
		print_rows(diff, count, output);
	}
}
