// base/table.h: text in aligned columns. Add the columns, then the cells row by row, then fit and
// print. All zeros is an empty table.
#pragma once

#include <stdio.h>

#include "base/strings.h"

enum column_kind {
	COLUMN_TEXT, // Aligned left, and shortened if need be.
	COLUMN_NUMBER, // Aligned right, and always whole.
};

struct table_column {
	const char *title; // Borrowed.
	enum column_kind kind;
	size_t width;
};

struct table {
	VECTOR(struct table_column) columns;
	VECTOR(const char *) cells;
	struct strings texts; // One copy of each, however many cells show it.
};

void table_add_column(struct table *table, const char *title, enum column_kind kind);
void table_add_cell(struct table *table, const char *text); // Makes a printable copy.
void table_repeat_cell(struct table *table); // Adds the one above again.
void table_deinit(struct table *table);

// Narrows the text columns until a line fits. At any width, only the last one may be very wide.
void table_fit(struct table *table, size_t width);
void table_print_titles(const struct table *table, FILE *out); // Without a newline.
void table_print_row(const struct table *table, size_t row, FILE *out);
