#include "report/table/heap_columns.h"

#include <math.h>

#define NORMAL_QUANTILE 1.96

enum {
	ORDER_AMOUNT = ORDER_FIRST - 1
};

double heap_error(struct weight weight)
{
	return round(NORMAL_QUANTILE * sqrt(weight.variance));
}

struct quantity heap_amount_text(const struct profile_event *event, double amount)
{
	uint64_t whole = fmin(amount, 0x1p63);

	return event->flags & EVENTS_OF_BYTES ? units_size(whole) : units_count(whole);
}

static const char *meaning_of(const struct profile_event *event)
{
	if (event->flags & EVENT_ALLOCATED)
		return "allocated";
	if (event->flags & EVENT_PEAK)
		return "in use at the peak";
	return event->flags & EVENT_LIVE ? "live (allocated and not freed)" : "allocations";
}

char *heap_describe_total(const struct profile_event *event, struct weight total)
{
	double error = heap_error(total);

	if (!total.samples)
		return mem_printf("nothing seen of what was %s", event->flags & EVENT_ALLOCATIONS
									 ? "allocated"
									 : meaning_of(event));
	return mem_printf("%s%s%s %s", heap_amount_text(event, total.period).text,
			  error ? " ±" : "", error ? heap_amount_text(event, error).text : "",
			  meaning_of(event));
}

void heap_columns_add(struct printer *printer, const struct profile_event *event)
{
	bool is_heap = event && event->flags & EVENTS_OF_HEAP;
	const char *title = is_heap && event->flags & EVENTS_OF_BYTES ? "Size" : "Count";
	const struct printer_column columns[] = {
		{ NULL, is_heap ? title : NULL, TYPE_WORD, .order = ORDER_AMOUNT },
		{ "error", is_heap ? "Error" : NULL, TYPE_COUNT, .order = ORDER_AMOUNT },
	};

	printer_add_columns(printer, columns);
}

// Programs get the error of the row's own period.
void heap_columns_fill(struct printer *printer, const struct profile_event *event,
		       struct weight shown, struct weight own)
{
	if (!(event->flags & EVENTS_OF_HEAP)) {
		printer_add_cells(printer, NO_CELL, NO_CELL);
		return;
	}
	struct quantity amount = heap_amount_text(event, shown.period);
	AUTO(free) char *error = mem_printf("±%s", heap_amount_text(event, heap_error(shown)).text);

	printer_add_cells(
		printer, amount.text,
		SHOWN_AS((uint64_t)fmin(heap_error(own), 0x1p62), heap_error(shown) ? error : ""));
}
