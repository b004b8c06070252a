// base/printer.h: prints a report's results, described once, as text, markdown, CSV or JSON.
//
//	const struct printer_column columns[] = {
//		{ "size", "Size", .type = TYPE_BYTES },
//		{ "path", "File", .type = TYPE_TEXT },
//	};
//
//	printer_begin(&printer, output);
//	printer_begin_table(&printer, "files");
//	printer_add_columns(&printer, columns);
//	printer_add_row(&printer, size, path);
//	printer_end_table(&printer);
//	printer_end(&printer);
//
// Programs see what has a `key`, and people see what has a `title`; either may be NULL. CSV and
// JSON are written at once. A table for people is held until its end, when its widths are known.
#pragma once

#include "base/cell.h"
#include "base/csv.h"
#include "base/json.h"
#include "base/output.h"
#include "base/table.h"

enum {
	ORDER_FIRST = -1,
	ORDER_LAST = 9,
};

struct printer_column {
	const char *key, *title; // The printer copies them.
	enum cell_type type;
	int order; // People see the columns sorted by this, and then in the order they were added.
	bool csv_only; // JSON leaves it out.
};

// What the printer keeps of a column.
struct printer_slot {
	const char *name; // The title or the key; NULL if this format leaves the column out.
	enum cell_type type;
	int order;
	size_t position; // Among the columns that people see.
	struct cell above; // The column's last cell.
};

// The members are private, apart from `output`.
struct printer {
	const struct output *output;
	struct json json;
	struct csv csv;
	bool has_sections, has_printed;
	const char *section; // The key of the current table, list or record.
	size_t number; // Of the current row or record in it, from 1.

	// The current table.
	VECTOR(struct printer_slot) slots;
	struct strings names;
	size_t rows, next_slot; // Where the next cell goes.
	struct table aligned;
	VECTOR(const char *) row_styles;
	bool has_shown_titles;
};

// For a report whose tables all have the same keys. CSV has their rows, and nothing else.
void printer_begin(struct printer *printer, const struct output *output);
// For a report of unlike tables and records. CSV has a line for each value: section, number,
// field, value. People see a paragraph for each record, and for each table that has rows.
void printer_begin_sections(struct printer *printer, const struct output *output);
void printer_end(struct printer *printer);

// Tables. Add all the columns first, and then a cell for each of them in every row.
void printer_begin_table(struct printer *printer, const char *key);
void printer_add_column_array(struct printer *printer, const struct printer_column *columns,
			      size_t count);
void printer_add_cell_array(struct printer *printer, const struct cell *cells, size_t count);
void printer_style_row(struct printer *printer, const char *style); // One of the output's.
void printer_end_row(struct printer *printer); // Until then, JSON takes more fields for the row.
void printer_end_table(struct printer *printer);

// Short forms: one column by its members, an array of columns, some cells, and a row's last cells.
// A cell may be given as any value that CELL takes.
#define printer_add_column(printer, ...) \
	printer_add_column_array(printer, &(struct printer_column){ __VA_ARGS__ }, 1)
#define printer_add_columns(printer, columns) \
	printer_add_column_array(printer, columns, ARRAY_SIZE(columns))
#define printer_add_cells(printer, ...) \
	printer_add_cell_array(printer, CELLS(__VA_ARGS__), ARRAY_SIZE(CELLS(__VA_ARGS__)))
#define printer_add_row(printer, ...) \
	(printer_add_cells(printer, __VA_ARGS__), printer_end_row(printer))

// For text between the rows that people see: once all rows are added, print the titles and then
// the rows one by one. printer_end_table then prints nothing more.
void printer_show_titles(struct printer *printer);
void printer_show_row(struct printer *printer, size_t row);

// Records, which people see as a heading and a line for each field. An item of a list, whether
// a record or a bare field, has no key.
void printer_begin_list(struct printer *printer, const char *key);
void printer_end_list(struct printer *printer);
void printer_begin_record(struct printer *printer, const char *key, const char *heading);
void printer_end_record(struct printer *printer);
void printer_add_field(struct printer *printer, const char *key, const char *title,
		       enum cell_type type, struct cell cell);

#define printer_field(printer, key, title, type, value) \
	printer_add_field(printer, key, title, type, CELL(value))
#define printer_text(printer, key, title, text) printer_field(printer, key, title, TYPE_TEXT, text)

// Starts a paragraph for people, for a report that draws what follows itself.
void printer_heading(struct printer *printer, const char *heading);

static inline bool printer_is_for_people(const struct printer *printer)
{
	return output_is_for_people(printer->output);
}
