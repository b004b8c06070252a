// base/table.h: text in aligned columns. Add the columns, then the cells row by row, then print.
// All zeros is an empty table.
#pragma once

#include <stdio.h>

#include "base/output.h"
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
size_t table_row_count(const struct table *table);
void table_deinit(struct table *table);

// Narrows the text columns until a line fits. At any width, only the last one may be very wide.
void table_fit(struct table *table, size_t width);
// Fits the table, and prints it: whole, or only the titles, for the rows to follow one by one.
void table_print(struct table *table, const struct output *output);
void table_print_heading(struct table *table, const struct output *output);
void table_print_row(const struct table *table, size_t row, FILE *out);
