// report/diff/counts_print.c: a diff of counts in each output format.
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
	return row->is_known ? verdict_word(row->change.verdict, row->is_metric || row->is_amount)
			     : "unknown";
}

static char *magnitude_text(const struct count_change *row, double size)
{
	if (strcmp(row->unit, "ns") == 0)
		return mem_strdup(units_duration(size).text);
	if (strcmp(row->unit, "bytes") == 0 && size < 0x1p63)
		return mem_strdup(units_size(size).text);
	if (size >= 1000 && size < 0x1p63)
		return mem_printf("%s%s%s", units_count(round(size)).text, *row->unit ? " " : "",
				  row->unit);
	return mem_printf("%.4g%s%s", size, *row->unit ? " " : "", row->unit);
}

// `plus` goes before a positive amount.
static char *amount_text(const struct count_change *row, const char *plus, double amount)
{
	AUTO(free) char *size = row->is_known ? magnitude_text(row, fabs(amount)) : mem_strdup("");

	return mem_printf("%s%s", amount < 0 ? "-" : amount > 0 ? plus : "", size);
}

static void add_row(struct printer *printer, const struct count_change *row)
{
	const struct change *change = &row->change;
	double percent = 100 * change->change / fabs(change->before);
	SCOPED(change_texts_free)
	struct change_texts texts = {
		.before = amount_text(row, "", change->before),
		.after = amount_text(row, "", change->after),
		.change = amount_text(row, "+", change->change),
		.percent = isfinite(percent) ? mem_printf("%+.1f%%", percent) : NULL,
		.margin = amount_text(row, "±", change_margin(change)),
	};

	printer_add_cells(printer, row->name, row->is_metric ? "metric" : "count", row->unit);
	changes_add_cells(printer, change, &texts, verdict_of(row));
}

void count_changes_print(struct printer *printer, const char *key, const char *title,
			 const count_change_list *rows, double percent_limit)
{
	const struct printer_column columns[] = {
		{ "name", title, .order = ORDER_LAST },
		{ .key = "kind" },
		{ .key = "unit" },
	};

	printer_begin_table(printer, key);
	printer_add_columns(printer, columns);
	changes_add_columns(printer, true);
	vector_each (row, rows) {
		if (is_shown(row, percent_limit))
			add_row(printer, row);
	}
	printer_end_table(printer);
}

void count_diff_print(const struct count_diff *diff, const struct diff_layout *layout)
{
	const struct output *output = layout->output;
	// The first row is also the total, so that JSON has the same shape for any diff.
	const struct count_change *total = diff->rows.items;
	struct printer printer;

	if (output_is_for_people(output))
		fprintf(output->file, "Mean per run, of %zu before and %zu after:\n",
			diff->run_sets->run_count[BEFORE], diff->run_sets->run_count[AFTER]);
	printer_begin(&printer, output);
	changes_begin(&printer, diff->run_sets, total->name, total->unit, &total->change,
		      verdict_of(total));
	count_changes_print(&printer, "rows", "Count or metric", &diff->rows,
			    layout->percent_limit);
	changes_end(&printer, layout->gate);
}
