// base/table.h: lays text out in aligned columns, for base/printer.h, which reports use.
// Add the columns, then the cells, then print. All zeros is an empty table.
#pragma once

#include <stdio.h>

#include "base/cell.h"
#include "base/output.h"
#include "base/strings.h"

enum column_kind {
	COLUMN_TEXT, // Aligned left, and shortened if need be.
	COLUMN_COMMAND, // The same, keeping the words in which the rows differ.
	COLUMN_NUMBER, // Aligned right, and always whole.
};

static inline enum column_kind column_kind_of(enum cell_type type)
{
	if (type == TYPE_COMMAND)
		return COLUMN_COMMAND;
	return type <= TYPE_BOOL ? COLUMN_TEXT : COLUMN_NUMBER;
}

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
// Each makes a printable copy of the text.
void table_set_cell(struct table *table, size_t row, size_t column, const char *text);
void table_add_cell(struct table *table, const char *text); // After the last one.
void table_repeat_cell(struct table *table, size_t row, size_t column); // Copies the one above.
void table_deinit(struct table *table);

// Fits the table to the output's width, and prints all of it, or only the titles.
void table_print(struct table *table, const struct output *output);
void table_print_heading(struct table *table, const struct output *output);
void table_print_row(const struct table *table, size_t row, FILE *out); // After the heading.
