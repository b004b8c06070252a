#include "report/table/heap_columns.h"

#include <math.h>

#define NORMAL_QUANTILE 1.96

uint64_t heap_error(struct weight weight)
{
	return llround(fmin(NORMAL_QUANTILE * sqrt(weight.variance), 0x1p62));
}

struct quantity heap_amount_text(const struct profile_event *event, uint64_t amount)
{
	return event->flags & EVENTS_OF_BYTES ? units_size(amount) : units_count(amount);
}

char *heap_error_text(const struct profile_event *event, struct weight weight)
{
	uint64_t error = heap_error(weight);

	return error ? mem_printf("±%s", heap_amount_text(event, error).text) : mem_strdup("");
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
	AUTO(free) char *error = heap_error_text(event, total);

	if (!total.samples) // Which is not the same as none.
		return mem_printf("%s: not seen", meaning_of(event));
	return mem_printf("%s%s%s %s", heap_amount_text(event, total.period).text,
			  *error ? " " : "", error, meaning_of(event));
}

void heap_columns_add(struct printer *printer, const struct profile_event *event)
{
	bool is_heap = event->flags & EVENTS_OF_HEAP;
	const struct printer_column columns[] = {
		{ NULL, is_heap ? heap_amount_title(event) : NULL, TYPE_WORD,
		  .order = ORDER_FIRST },
		{ "error", is_heap ? "Error" : NULL, TYPE_COUNT, .order = ORDER_FIRST },
	};

	printer_add_columns(printer, columns);
}

// Programs get the error of the row's own period.
void heap_columns_fill(struct printer *printer, const struct profile_event *event,
		       struct weight shown, struct weight own)
{
	AUTO(free) char *error = heap_error_text(event, shown);

	if (event->flags & EVENTS_OF_HEAP)
		printer_add_cells(printer, heap_amount_text(event, shown.period).text,
				  SHOWN_AS(heap_error(own), error));
	else
		printer_add_cells(printer, NO_CELL, NO_CELL);
}
