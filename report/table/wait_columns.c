#include "report/table/wait_columns.h"

#include "base/clock.h"
#include "base/units.h"

enum {
	ORDER_WAITS = 4 // After the shares, and before the keys.
};

bool has_single_waits(const struct view *view, uint32_t event)
{
	return event_has_waits(&view->profile->events.items[event]) &&
	       view->detail == VIEW_STACKS && view->profile->samples.count;
}

void wait_columns_add(struct printer *printer, const struct histogram *waits)
{
	// Of wall time, people see only the total.
	bool shows_all =
		waits &&
		waits->view->profile->events.items[waits->event - waits->view->events].flags &
			EVENT_OFF_CPU;
	const struct printer_column columns[] = {
		{ NULL, waits ? "Total ms" : NULL, TYPE_REAL, .order = ORDER_WAITS },
		{ "waits", shows_all ? "Waits" : NULL, TYPE_COUNT, .order = ORDER_WAITS },
		{ "median", shows_all ? "Median" : NULL, TYPE_DURATION, .order = ORDER_WAITS },
		{ "p99", shows_all ? "p99" : NULL, TYPE_DURATION, .order = ORDER_WAITS },
		{ "longest", shows_all ? "Longest" : NULL, TYPE_DURATION, .order = ORDER_WAITS },
	};

	printer_add_columns(printer, columns);
}

void wait_columns_fill(struct printer *printer, uint64_t period, const struct wait_lengths *lengths)
{
	double milliseconds = (double)period / NS_PER_MS;
	AUTO(free) char *total = mem_printf("%.1f", milliseconds);

	printer_add_cells(printer, SHOWN_AS(milliseconds, total));
	if (!lengths || !lengths->count) {
		printer_add_cells(printer, NO_CELL, NO_CELL, NO_CELL, NO_CELL);
		return;
	}
	AUTO(free)
	char *count = mem_printf("%s%s", lengths->is_estimate ? "~" : "",
				 units_count(lengths->count).text);

	printer_add_cells(printer, SHOWN_AS(lengths->count, count), lengths->median, lengths->p99,
			  lengths->longest);
}

void wait_columns_explain(const struct histogram *histogram, const struct wait_lengths *by_row,
			  const struct output *output)
{
	bool has_estimates = false;

	for (size_t row = 0; row < histogram->rows.count; row++)
		has_estimates |= by_row[row].is_estimate;
	if (has_estimates || histogram->idle_count)
		putc('\n', output->file);
	if (has_estimates)
		fprintf(output->file,
			"%s~: frequent short waits were sampled, so the row's figures are "
			"estimates%s\n",
			output->faint, output->plain);
	if (histogram->idle_count)
		fprintf(output->file,
			"%s[idle]: threads that hardly ran; `--sort " WAIT_ORDER "` shows them%s\n",
			output->faint, output->plain);
}
