#include <math.h>
#include <string.h>

#include "base/units.h"
#include "report/diff/change_print.h"
#include "report/diff/counts.h"

static bool is_shown(const struct count_change *row, double percent_limit)
{
	return !percent_limit ||
	       fabs(row->change.change) >= fabs(row->change.before) * percent_limit / 100;
}

static const char *verdict_of(const struct count_change *row)
{
	enum verdict verdict = row->change.verdict;

	if (!row->is_known)
		return "unknown";
	if (row->is_metric && verdict >= VERDICT_SLOWER)
		return verdict == VERDICT_SLOWER ? "higher" : "lower";
	return verdict_name(verdict);
}

static const char *kind_of(const struct count_change *row)
{
	return row->is_metric ? "metric" : "count";
}

// The first row is also the total, so that the shape is that of any diff.
static void print_json(const struct count_diff *diff, double percent_limit, FILE *out)
{
	const struct count_change *total = diff->rows.items;
	struct json json = { .out = out };

	json_begin_object(&json, NULL);
	changes_write_json_subject(&json, diff->run_sets, total->name, total->unit);
	json_begin_object(&json, "total");
	change_write_json(&json, &total->change, verdict_of(total));
	json_end_object(&json);
	json_begin_array(&json, "rows");
	vector_each (row, &diff->rows) {
		if (!is_shown(row, percent_limit))
			continue;
		json_begin_object(&json, NULL);
		json_text(&json, "name", row->name);
		json_text(&json, "kind", kind_of(row));
		json_text(&json, "unit", row->unit);
		change_write_json(&json, &row->change, verdict_of(row));
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

static void print_csv(const struct count_diff *diff, double percent_limit, FILE *out)
{
	struct csv csv = { .out = out };

	csv_text(&csv, "name");
	csv_text(&csv, "kind");
	csv_text(&csv, "unit");
	change_write_csv_titles(&csv);
	vector_each (row, &diff->rows) {
		if (!is_shown(row, percent_limit))
			continue;
		csv_text(&csv, row->name);
		csv_text(&csv, kind_of(row));
		csv_text(&csv, row->unit);
		change_write_csv(&csv, &row->change, verdict_of(row));
	}
}

static char *magnitude_text(const struct count_change *row, double size)
{
	if (strcmp(row->unit, "ns") == 0)
		return mem_strdup(units_duration(size).text);
	if (size >= 1000 && size < 0x1p63)
		return mem_printf("%s%s%s", units_count(round(size)).text, *row->unit ? " " : "",
				  row->unit);
	return mem_printf("%.4g%s%s", size, *row->unit ? " " : "", row->unit);
}

static void add_amount(struct table *table, const struct count_change *row, const char *plus,
		       double amount)
{
	AUTO(free) char *size = row->is_known ? magnitude_text(row, fabs(amount)) : mem_strdup("");
	AUTO(free) char *text = mem_printf("%s%s", amount < 0 ? "-" : amount > 0 ? plus : "", size);

	table_add_cell(table, text);
}

static void add_row(struct table *table, const struct count_change *row)
{
	const struct change *change = &row->change;
	double percent = 100 * change->change / fabs(change->before);
	AUTO(free) char *share = mem_printf("%+.1f%%", percent);

	add_amount(table, row, "", change->before);
	add_amount(table, row, "", change->after);
	add_amount(table, row, "+", change->change);
	table_add_cell(table, isfinite(percent) ? share : "");
	add_amount(table, row, "±", change_margin(change));
	table_add_cell(table, verdict_of(row));
	table_add_cell(table, row->name);
}

static void print_table(const struct count_diff *diff, double percent_limit,
			const struct output *output)
{
	static const char *const titles[] = { "Before", "After",    "Change",
					      "%",	"Interval", "Verdict" };
	SCOPED(table_deinit) struct table table = { 0 };
	SCOPED(vector_free) verdict_list verdicts = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		table_add_column(&table, titles[i], COLUMN_NUMBER);
	table_add_column(&table, "Count or metric", COLUMN_TEXT);
	vector_each (row, &diff->rows) {
		if (!is_shown(row, percent_limit))
			continue;
		add_row(&table, row);
		vector_push(&verdicts, row->change.verdict);
	}
	fprintf(output->file, "Mean per run, of %zu before and %zu after:\n",
		diff->run_sets->run_count[BEFORE], diff->run_sets->run_count[AFTER]);
	changes_print_table(&table, &verdicts, output);
}

void count_diff_print(const struct count_diff *diff, double percent_limit,
		      const struct output *output)
{
	if (output->format == FORMAT_JSON)
		print_json(diff, percent_limit, output->file);
	else if (output->format == FORMAT_CSV)
		print_csv(diff, percent_limit, output->file);
	else
		print_table(diff, percent_limit, output);
}
