#include "base/sheet.h"

#include <math.h>

#include "base/text.h"

enum {
	LABEL_WIDTH = 14,
	INDENT = 2,
};

static bool is_format(const struct sheet *sheet, enum output_format format)
{
	return sheet->output->format == format;
}

void sheet_begin(struct sheet *sheet, const struct output *output)
{
	static const char *const titles[] = { "section", "number", "field", "value" };

	*sheet = (struct sheet){ .output = output,
				 .json.out = output->file,
				 .csv.out = output->file };
	if (is_format(sheet, FORMAT_JSON))
		json_begin_object(&sheet->json, NULL);
	if (is_format(sheet, FORMAT_CSV)) {
		for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
			csv_text(&sheet->csv, titles[i]);
		csv_end_record(&sheet->csv);
	}
}

void sheet_end(struct sheet *sheet)
{
	if (is_format(sheet, FORMAT_JSON))
		json_end_object(&sheet->json);
}

static void begin_paragraph(struct sheet *sheet)
{
	if (sheet->has_printed)
		putc('\n', sheet->output->file);
	sheet->has_printed = true;
}

void sheet_begin_list(struct sheet *sheet, const char *key, bool in_columns)
{
	sheet->list = key;
	sheet->records = 0;
	sheet->in_columns = in_columns;
	if (is_format(sheet, FORMAT_JSON))
		json_begin_array(&sheet->json, key);
}

void sheet_end_list(struct sheet *sheet)
{
	if (is_format(sheet, FORMAT_JSON))
		json_end_array(&sheet->json);
	if (sheet->table.columns.count) {
		begin_paragraph(sheet);
		table_print(&sheet->table, sheet->output);
		table_deinit(&sheet->table);
	}
	sheet->in_columns = false;
}

static void begin_record(struct sheet *sheet, const char *key, const char *heading)
{
	sheet->records++;
	if (is_format(sheet, FORMAT_JSON))
		json_begin_object(&sheet->json, key);
	if (is_format(sheet, FORMAT_TABLE) && !sheet->in_columns) {
		begin_paragraph(sheet);
		fprintf(sheet->output->file, "%s%s%s\n", sheet->output->bold, heading,
			sheet->output->plain);
	}
}

void sheet_begin_record(struct sheet *sheet, const char *heading)
{
	begin_record(sheet, NULL, heading);
}

void sheet_begin_section(struct sheet *sheet, const char *key, const char *heading)
{
	sheet->list = key;
	sheet->records = 0;
	begin_record(sheet, key, heading);
}

void sheet_end_record(struct sheet *sheet)
{
	if (is_format(sheet, FORMAT_JSON))
		json_end_object(&sheet->json);
}

static void show_field(struct sheet *sheet, const char *label, const char *text,
		       enum column_kind kind)
{
	if (!label)
		return;
	if (sheet->in_columns) {
		if (sheet->records == 1)
			table_add_column(&sheet->table, label, kind);
		table_add_cell(&sheet->table, text);
	} else if (*text) {
		AUTO(free) char *printable = text_printable(text);

		fprintf(sheet->output->file, "%*s%-*s%s\n", INDENT, "", LABEL_WIDTH, label,
			printable);
	}
}

static void begin_csv_field(struct sheet *sheet, const char *key)
{
	csv_text(&sheet->csv, sheet->list);
	csv_count(&sheet->csv, sheet->records);
	csv_text(&sheet->csv, key);
}

void sheet_text(struct sheet *sheet, const char *key, const char *label, const char *text)
{
	if (is_format(sheet, FORMAT_JSON)) {
		json_text(&sheet->json, key, text);
	} else if (is_format(sheet, FORMAT_CSV)) {
		begin_csv_field(sheet, key);
		csv_text(&sheet->csv, text);
		csv_end_record(&sheet->csv);
	} else {
		show_field(sheet, label, text, COLUMN_TEXT);
	}
}

void sheet_bool(struct sheet *sheet, const char *key, const char *label, bool value)
{
	if (is_format(sheet, FORMAT_JSON))
		json_bool(&sheet->json, key, value);
	else if (is_format(sheet, FORMAT_CSV))
		sheet_text(sheet, key, label, value ? "true" : "false");
	else
		sheet_text(sheet, key, label, value ? "yes" : "no");
}

void sheet_number(struct sheet *sheet, const char *key, const char *label, uint64_t number,
		  const char *shown)
{
	if (is_format(sheet, FORMAT_JSON)) {
		json_count(&sheet->json, key, number);
	} else if (is_format(sheet, FORMAT_CSV)) {
		begin_csv_field(sheet, key);
		csv_count(&sheet->csv, number);
		csv_end_record(&sheet->csv);
	} else {
		show_field(sheet, label, shown, COLUMN_NUMBER);
	}
}

void sheet_real(struct sheet *sheet, const char *key, const char *label, double number)
{
	AUTO(free) char *shown = mem_printf("%.*g", fabs(number) < 1e6 ? 6 : 15, number);

	if (is_format(sheet, FORMAT_JSON)) {
		json_real(&sheet->json, key, number);
	} else if (!is_format(sheet, FORMAT_CSV)) {
		show_field(sheet, label, isnan(number) ? "unknown" : shown, COLUMN_NUMBER);
	} else if (!isnan(number)) {
		begin_csv_field(sheet, key);
		csv_real(&sheet->csv, number);
		csv_end_record(&sheet->csv);
	}
}
