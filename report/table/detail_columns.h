// report/table/detail_columns.h: the columns that a table gains when its rows are of branches or of
// memory accesses.
#pragma once

#include "base/printer.h"
#include "profile/histogram.h"

enum {
	DETAIL_COLUMN_COUNT = 2
};

// False for an event without the branches or accesses that the rows are of.
bool detail_columns_suit(const struct view *view, uint32_t event);
// `order` places them among the columns that people see.
void detail_columns_add(struct printer *printer, const struct view *view, int order);
void detail_columns_add_cells(struct printer *printer, const struct histogram *histogram,
			      const struct row *row);
