// report/table/parts.c: what the overhead table shares with the other tables of a profile.
#include <sys/param.h>

#include "base/units.h"
#include "profile/quality.h"
#include "report/table/heap_chart.h"
#include "report/table/print.h"
#include "report/table/summary.h"

enum {
	LINES_AROUND_TABLE = 10, // The summary, the last line, a warning and the prompt.
};

void report_begin(struct printer *printer, const struct profile *profile,
		  const struct output *output)
{
	if (output_is_for_people(output))
		summary_print_runs(profile, output);
	printer_begin(printer, output);
	printer_begin_list(printer, "events");
}

void report_end(struct printer *printer, const struct profile *profile)
{
	printer_end_list(printer);
	if (printer->output->format == FORMAT_JSON) {
		struct quality quality = quality_of(profile);

		printer_begin_record(printer, "quality", NULL);
		printer_field(printer, "lost", NULL, TYPE_COUNT, quality.lost);
		printer_field(printer, "truncated", NULL, TYPE_COUNT, quality.truncated);
		printer_field(printer, "finished", NULL, TYPE_BOOL, quality.finished);
		printer_field(printer, "damaged", NULL, TYPE_BOOL, quality.damaged);
		printer_end_record(printer);
		heap_chart_write(profile, printer);
	}
	printer_end(printer);
}

void report_begin_event(struct printer *printer, const struct profile *profile, uint32_t event)
{
	printer_begin_record(printer, NULL, NULL);
	printer_text(printer, "name", NULL, profile_event_name(profile, event));
	printer_text(printer, "unit", NULL, profile_event_unit(profile, event));
}

static enum cell_type type_of(const struct sort_key *key)
{
	if (key->is_command)
		return TYPE_COMMAND;
	return key->is_number ? TYPE_WORD : TYPE_TEXT;
}

void report_add_sort_columns(struct printer *printer, const struct sort_order *order)
{
	for (size_t i = 0; i < order->count; i++) {
		const struct sort_key *key = order->keys[i];

		printer_add_column(printer, key->name, key->title, type_of(key),
				   .order = ORDER_LAST);
	}
}

void report_add_sort_cells(struct printer *printer, const struct view *view,
			   const struct sort_order *order, const struct row_key *key)
{
	for (size_t i = 0; i < order->count; i++)
		printer_add_cells(printer, view_text(view, key->texts[i]));
}

size_t report_line_limit(const struct output *output, size_t tables)
{
	size_t screenful = output->height - MIN(output->height, LINES_AROUND_TABLE);

	return output_is_for_people(output) ? MAX(screenful / tables, REPORT_FEWEST_ROWS)
					    : SIZE_MAX;
}

void report_print_rest(size_t count, const char *noun, const char *remark,
		       const struct output *output)
{
	if (count)
		fprintf(output->file, "%s… %s %s%s%s; `| less` shows all%s\n", output->faint,
			units_count(count).text, noun, units_plural(count), remark, output->plain);
}

void report_add_key_columns(struct table *table, const struct sort_order *order, size_t first_key)
{
	for (size_t i = first_key; i < order->count; i++) {
		const struct sort_key *key = order->keys[i];

		table_add_column(table, key->title, column_kind_of(type_of(key)));
	}
}

void report_add_share(struct table *table, const struct histogram *histogram, struct weight part)
{
	table_add_cell(table, units_percent(weight_percent(part, histogram->event->total)).text);
}
