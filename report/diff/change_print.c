#include "report/diff/change_print.h"

#include <math.h>

static const char *const figure_names[] = { "before", "after", "change", "low", "high" };

static double figure_of(const struct change *change, size_t index)
{
	const double figures[] = { change->before, change->after, change->change, change->low,
				   change->high };

	return figures[index];
}

void change_write_json(struct json *json, const struct change *change, const char *verdict)
{
	for (size_t i = 0; i < ARRAY_SIZE(figure_names); i++)
		json_real(json, figure_names[i], figure_of(change, i));
	json_text(json, "verdict", verdict);
}

void change_write_csv(struct csv *csv, const struct change *change, const char *verdict)
{
	for (size_t i = 0; i < ARRAY_SIZE(figure_names); i++) {
		if (isnan(figure_of(change, i)))
			csv_text(csv, "");
		else
			csv_real(csv, figure_of(change, i));
	}
	csv_text(csv, verdict);
	csv_end_record(csv);
}

void change_write_csv_titles(struct csv *csv)
{
	for (size_t i = 0; i < ARRAY_SIZE(figure_names); i++)
		csv_text(csv, figure_names[i]);
	csv_text(csv, "verdict");
	csv_end_record(csv);
}

void changes_write_json_subject(struct json *json, const struct run_sets *run_sets,
				const char *event, const char *unit)
{
	json_text(json, "event", event);
	json_text(json, "unit", unit);
	json_begin_array(json, "runs");
	for (enum side side = BEFORE; side < SIDES; side++)
		json_count(json, NULL, run_sets->run_count[side]);
	json_end_array(json);
}

void changes_print_table(struct table *table, const verdict_list *verdicts,
			 const struct output *output)
{
	table_print_heading(table, output);
	for (size_t row = 0; row < verdicts->count; row++) {
		fputs(verdicts->items[row] == VERDICT_NOISE ? output->faint : "", output->file);
		table_print_row(table, row, output->file);
		fputs(output->plain, output->file);
	}
}
