// report/table/wait_columns.h: what a table of waits has beyond any other.
#pragma once

#include "profile/wait_lengths.h"
#include "report/table/print.h"

// Whether the event has waits, and the view knows them one by one.
bool has_single_waits(const struct view *view, uint32_t event);

// A CSV header serves every event, so a table without waits may have the columns too. Then `waits`
// is NULL.
void wait_columns_add(struct printer *printer, const struct histogram *waits);
// `lengths` is NULL for a record that is not a row of waits.
void wait_columns_fill(struct printer *printer, uint64_t period,
		       const struct wait_lengths *lengths);

// For people, beneath the table.
void wait_columns_explain(const struct histogram *histogram, const struct wait_lengths *by_row,
			  const struct output *output);
