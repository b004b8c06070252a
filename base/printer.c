// Every value, whether a cell of a row or a field of a record, reaches people through text_of,
// and programs through write_value.
#include "base/printer.h"

#include <assert.h>
#include <math.h>

#include "base/markdown.h"
#include "base/text.h"
#include "base/units.h"

enum {
	FIELD_INDENT = 2,
	FIELD_TITLE_WIDTH = 14,
};

static bool is_json(const struct printer *printer)
{
	return printer->output->format == FORMAT_JSON;
}

static bool writes_csv_rows(const struct printer *printer)
{
	return printer->output->format == FORMAT_CSV && !printer->has_sections;
}

static bool has_value(const struct cell *cell)
{
	return cell->kind != CELL_NONE && !(cell->kind == CELL_REAL && isnan(cell->real));
}

static struct quantity format_number(enum cell_type type, const struct cell *cell)
{
	bool is_real = cell->kind == CELL_REAL;
	double real = is_real ? cell->real : (double)cell->integer;
	struct quantity result;

	switch (type) {
	case TYPE_BOOL:
		return cell->integer ? (struct quantity){ "yes" } : (struct quantity){ "no" };
	case TYPE_COUNT:
		return units_count(is_real ? (uint64_t)round(real) : cell->integer);
	case TYPE_PERCENT:
		return units_percent(real);
	case TYPE_DURATION:
		return units_duration(real);
	case TYPE_BYTES:
		return units_size(real);
	default:
		snprintf(result.text, sizeof(result.text), "%.*g", fabs(real) < 1e6 ? 6 : 15, real);
		return result;
	}
}

// What people see. It may be in *buffer.
static const char *text_of(enum cell_type type, const struct cell *cell, struct quantity *buffer)
{
	if (cell->shown)
		return cell->shown;
	if (cell->kind == CELL_TEXT)
		return cell->text;
	if (!has_value(cell))
		return cell->kind == CELL_NONE ? "" : "unknown";
	*buffer = format_number(type, cell);
	return buffer->text;
}

static void write_json(struct json *json, const char *key, enum cell_type type,
		       const struct cell *cell)
{
	if (cell->kind == CELL_TEXT)
		json_text(json, key, cell->text);
	else if (cell->kind == CELL_REAL)
		json_real(json, key, cell->real);
	else if (cell->kind == CELL_INTEGER && type == TYPE_BOOL)
		json_bool(json, key, cell->integer);
	else if (cell->kind == CELL_INTEGER)
		json_count(json, key, cell->integer);
}

static void write_csv(struct csv *csv, enum cell_type type, const struct cell *cell)
{
	if (!has_value(cell))
		csv_text(csv, "");
	else if (cell->kind == CELL_TEXT)
		csv_text(csv, cell->text);
	else if (cell->kind == CELL_REAL)
		csv_real(csv, cell->real);
	else if (type == TYPE_BOOL)
		csv_text(csv, cell->integer ? "true" : "false");
	else
		csv_count(csv, cell->integer);
}

static void write_value(struct printer *printer, const char *key, enum cell_type type,
			const struct cell *cell)
{
	if (is_json(printer)) {
		write_json(&printer->json, key, type, cell);
	} else if (!printer->has_sections) {
		write_csv(&printer->csv, type, cell);
	} else if (has_value(cell)) {
		csv_text(&printer->csv, printer->section);
		csv_count(&printer->csv, printer->number);
		csv_text(&printer->csv, key);
		write_csv(&printer->csv, type, cell);
		csv_end_record(&printer->csv);
	}
}

void printer_begin(struct printer *printer, const struct output *output)
{
	*printer = (struct printer){ output, .json.out = output->file, .csv.out = output->file };
	printer_begin_record(printer, NULL, NULL);
}

void printer_begin_sections(struct printer *printer, const struct output *output)
{
	printer_begin(printer, output);
	printer->has_sections = true;
	if (output->format == FORMAT_CSV)
		fputs("section,number,field,value\r\n", output->file);
}

void printer_end(struct printer *printer)
{
	printer_end_record(printer);
}

static void begin_paragraph(struct printer *printer)
{
	if (printer->has_printed)
		putc('\n', printer->output->file);
	printer->has_printed = true;
}

void printer_heading(struct printer *printer, const char *heading)
{
	const struct output *output = printer->output;

	if (!printer_is_for_people(printer))
		return;
	begin_paragraph(printer);
	fprintf(output->file, "%s%s%s\n", output->bold, heading, output->plain);
}

void printer_begin_list(struct printer *printer, const char *key)
{
	if (is_json(printer))
		json_begin_array(&printer->json, key);
	printer->section = key;
	printer->number = 0;
}

void printer_end_list(struct printer *printer)
{
	if (is_json(printer))
		json_end_array(&printer->json);
}

void printer_begin_record(struct printer *printer, const char *key, const char *heading)
{
	if (is_json(printer))
		json_begin_object(&printer->json, key);
	if (heading)
		printer_heading(printer, heading);
	printer->section = key ?: printer->section;
	printer->number = key ? 1 : printer->number + 1;
}

void printer_end_record(struct printer *printer)
{
	if (is_json(printer))
		json_end_object(&printer->json);
}

static void show_field(const char *title, const char *text, FILE *out)
{
	AUTO(free) char *printable = text_printable(text);

	if (*text)
		fprintf(out, "%*s%-*s%s\n", FIELD_INDENT, "", FIELD_TITLE_WIDTH, title, printable);
}

void printer_add_field(struct printer *printer, const char *key, const char *title,
		       enum cell_type type, struct cell cell)
{
	struct quantity buffer;

	if (!printer_is_for_people(printer) && !writes_csv_rows(printer))
		write_value(printer, key, type, &cell);
	else if (printer_is_for_people(printer) && title)
		show_field(title, text_of(type, &cell, &buffer), printer->output->file);
}

void printer_begin_table(struct printer *printer, const char *key)
{
	printer_begin_list(printer, key);
	printer->has_shown_titles = false;
}

// The title or the key by which this format knows a column; NULL if it leaves the column out.
static const char *name_in_format(struct printer *printer, const struct printer_column *column)
{
	const char *name = printer_is_for_people(printer) ? column->title : column->key;

	if (!name || (column->csv_only && is_json(printer)))
		return NULL;
	AUTO(free) char *printable = printer_is_for_people(printer) ? text_printable(name) : NULL;

	return strings_text(&printer->names, strings_add(&printer->names, printable ?: name));
}

void printer_add_column_array(struct printer *printer, const struct printer_column *columns,
			      size_t count)
{
	for (const struct printer_column *column = columns; column < columns + count; column++)
		vector_push(&printer->slots,
			    (struct printer_slot){ .name = name_in_format(printer, column),
						   .type = column->type,
						   .order = column->order });
}

static void add_aligned_columns(struct printer *printer)
{
	for (int order = ORDER_FIRST; order <= ORDER_LAST; order++) {
		vector_each (slot, &printer->slots) {
			if (!slot->name || slot->order != order)
				continue;
			slot->position = printer->aligned.columns.count;
			table_add_column(&printer->aligned, slot->name, column_kind_of(slot->type));
		}
	}
}

// Called when all the columns are known: at the first cell, or at the end of an empty table.
static void finish_columns(struct printer *printer)
{
	if (printer_is_for_people(printer))
		add_aligned_columns(printer);
	if (!writes_csv_rows(printer) || printer->has_printed)
		return;
	vector_each (slot, &printer->slots) {
		if (slot->name)
			csv_text(&printer->csv, slot->name);
	}
	csv_end_record(&printer->csv);
	printer->has_printed = true;
}

// Most of a long table is rows of a sample or two, so a repeated number is formatted only once.
static void align_cell(struct printer *printer, struct printer_slot *slot, const struct cell *cell)
{
	bool is_number = cell->kind >= CELL_INTEGER && !cell->shown;
	struct quantity buffer;

	if (is_number && cell->kind == slot->above.kind && cell->integer == slot->above.integer)
		table_repeat_cell(&printer->aligned, printer->rows, slot->position);
	else
		table_set_cell(&printer->aligned, printer->rows, slot->position,
			       text_of(slot->type, cell, &buffer));
	slot->above = is_number ? *cell : NO_CELL;
}

void printer_add_cell_array(struct printer *printer, const struct cell *cells, size_t count)
{
	if (!printer->next_slot && !printer->rows)
		finish_columns(printer);
	if (!printer->next_slot)
		printer_begin_record(printer, NULL, NULL);
	assert(printer->next_slot + count <= printer->slots.count);
	for (size_t i = 0; i < count; i++) {
		struct printer_slot *slot = &printer->slots.items[printer->next_slot++];

		if (slot->name && printer_is_for_people(printer))
			align_cell(printer, slot, &cells[i]);
		else if (slot->name)
			write_value(printer, slot->name, slot->type, &cells[i]);
	}
}

void printer_style_row(struct printer *printer, const char *style)
{
	if (printer_is_for_people(printer))
		*vector_slot(&printer->row_styles, printer->rows) = style;
}

void printer_end_row(struct printer *printer)
{
	assert(printer->next_slot == printer->slots.count);
	printer_end_record(printer);
	if (writes_csv_rows(printer))
		csv_end_record(&printer->csv);
	printer->next_slot = 0;
	printer->rows++;
}

void printer_show_titles(struct printer *printer)
{
	if (printer->has_sections)
		begin_paragraph(printer);
	table_print_heading(&printer->aligned, printer->output);
	printer->has_shown_titles = true;
}

void printer_show_row(struct printer *printer, size_t row)
{
	const struct output *output = printer->output;
	const char *style = row < printer->row_styles.count ? printer->row_styles.items[row] : NULL;

	if (style)
		fputs(style, output->file);
	table_print_row(&printer->aligned, row, output->file);
	if (style)
		fputs(output->plain, output->file);
}

static void print_markdown_table(const struct table *table, FILE *out)
{
	fputs("\n|", out);
	vector_each (column, &table->columns)
		fprintf(out, " %s |", column->title);
	fputs("\n|", out);
	vector_each (column, &table->columns)
		fputs(column->kind == COLUMN_NUMBER ? "--:|" : "---|", out);
	for (size_t i = 0; i < table->cells.count; i++) {
		size_t column = i % table->columns.count;
		bool is_name = table->columns.items[column].kind != COLUMN_NUMBER;
		AUTO(free) char *code = is_name ? markdown_code_cell(table->cells.items[i]) : NULL;

		fprintf(out, "%s %s |", column ? "" : "\n|", code ?: table->cells.items[i]);
	}
	putc('\n', out);
}

void printer_end_table(struct printer *printer)
{
	if (!printer->rows && !printer->has_sections)
		finish_columns(printer);
	if (printer->output->format == FORMAT_MARKDOWN) {
		print_markdown_table(&printer->aligned, printer->output->file);
	} else if (printer->aligned.columns.count && !printer->has_shown_titles) {
		printer_show_titles(printer);
		for (size_t row = 0; row < printer->rows; row++)
			printer_show_row(printer, row);
	}
	printer_end_list(printer);
	printer->rows = 0;
	table_deinit(&printer->aligned);
	strings_free(&printer->names);
	vector_free(&printer->slots);
	vector_free(&printer->row_styles);
}
