// report/table/heap_columns.h: the heap's figures in a table: amounts, and their sampling errors.
#pragma once

#include "base/printer.h"
#include "base/units.h"
#include "profile/profile.h"

// Half the width of the period's 95% confidence interval.
uint64_t heap_error(struct weight weight);
struct quantity heap_amount_text(const struct profile_event *event, uint64_t amount); // 45.6 KiB
char *heap_error_text(const struct profile_event *event,
		      struct weight weight); // "" if it is exact.

static inline const char *heap_amount_title(const struct profile_event *event)
{
	return event->flags & EVENTS_OF_BYTES ? "Size" : "Count";
}

// "1.2 GiB ±12.0 MiB in use at the peak", or the like for the other three events.
char *heap_describe_total(const struct profile_event *event, struct weight total);

// For a report that has any of the heap's events. `event` is that of the current table.
void heap_columns_add(struct printer *printer, const struct profile_event *event);
void heap_columns_fill(struct printer *printer, const struct profile_event *event,
		       struct weight shown, struct weight own);
