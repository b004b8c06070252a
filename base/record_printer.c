#include "base/record_printer.h"

#include <math.h>

#include "base/text.h"

enum {
	LABEL_WIDTH = 14,
	INDENT = 2,
};

static bool is_format(const struct record_printer *printer, enum output_format format)
{
	return printer->output->format == format;
}

void record_printer_begin(struct record_printer *printer, const struct output *output)
{
	static const char *const titles[] = { "section", "number", "field", "value" };

	*printer = (struct record_printer){ .output = output,
					    .json.out = output->file,
					    .csv.out = output->file };
	if (is_format(printer, FORMAT_JSON))
		json_begin_object(&printer->json, NULL);
	if (is_format(printer, FORMAT_CSV)) {
		for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
			csv_text(&printer->csv, titles[i]);
		csv_end_record(&printer->csv);
	}
}

void record_printer_end(struct record_printer *printer)
{
	if (is_format(printer, FORMAT_JSON))
		json_end_object(&printer->json);
}

static void begin_paragraph(struct record_printer *printer)
{
	if (printer->has_printed)
		putc('\n', printer->output->file);
	printer->has_printed = true;
}

void record_printer_begin_list(struct record_printer *printer, const char *key, bool in_columns)
{
	printer->list = key;
	printer->records = 0;
	printer->in_columns = in_columns;
	if (is_format(printer, FORMAT_JSON))
		json_begin_array(&printer->json, key);
}

void record_printer_end_list(struct record_printer *printer)
{
	if (is_format(printer, FORMAT_JSON))
		json_end_array(&printer->json);
	if (printer->table.columns.count) {
		begin_paragraph(printer);
		table_print(&printer->table, printer->output);
		table_deinit(&printer->table);
	}
	printer->in_columns = false;
}

static void begin_record(struct record_printer *printer, const char *key, const char *heading)
{
	printer->records++;
	if (is_format(printer, FORMAT_JSON))
		json_begin_object(&printer->json, key);
	if (is_format(printer, FORMAT_TABLE) && !printer->in_columns) {
		begin_paragraph(printer);
		fprintf(printer->output->file, "%s%s%s\n", printer->output->bold, heading,
			printer->output->plain);
	}
}

void record_printer_begin_record(struct record_printer *printer, const char *heading)
{
	begin_record(printer, NULL, heading);
}

void record_printer_begin_section(struct record_printer *printer, const char *key,
				  const char *heading)
{
	printer->list = key;
	printer->records = 0;
	begin_record(printer, key, heading);
}

void record_printer_end_record(struct record_printer *printer)
{
	if (is_format(printer, FORMAT_JSON))
		json_end_object(&printer->json);
}

static void show_field(struct record_printer *printer, const char *label, const char *text,
		       enum column_kind kind)
{
	if (!label)
		return;
	if (printer->in_columns) {
		if (printer->records == 1)
			table_add_column(&printer->table, label, kind);
		table_add_cell(&printer->table, text);
	} else if (*text) {
		AUTO(free) char *printable = text_printable(text);

		fprintf(printer->output->file, "%*s%-*s%s\n", INDENT, "", LABEL_WIDTH, label,
			printable);
	}
}

static void begin_csv_field(struct record_printer *printer, const char *key)
{
	csv_text(&printer->csv, printer->list);
	csv_count(&printer->csv, printer->records);
	csv_text(&printer->csv, key);
}

void record_printer_text(struct record_printer *printer, const char *key, const char *label,
			 const char *text)
{
	if (is_format(printer, FORMAT_JSON)) {
		json_text(&printer->json, key, text);
	} else if (is_format(printer, FORMAT_CSV)) {
		begin_csv_field(printer, key);
		csv_text(&printer->csv, text);
		csv_end_record(&printer->csv);
	} else {
		show_field(printer, label, text, COLUMN_TEXT);
	}
}

void record_printer_bool(struct record_printer *printer, const char *key, const char *label,
			 bool value)
{
	if (is_format(printer, FORMAT_JSON))
		json_bool(&printer->json, key, value);
	else if (is_format(printer, FORMAT_CSV))
		record_printer_text(printer, key, label, value ? "true" : "false");
	else
		record_printer_text(printer, key, label, value ? "yes" : "no");
}

void record_printer_number(struct record_printer *printer, const char *key, const char *label,
			   uint64_t number, const char *shown)
{
	if (is_format(printer, FORMAT_JSON)) {
		json_count(&printer->json, key, number);
	} else if (is_format(printer, FORMAT_CSV)) {
		begin_csv_field(printer, key);
		csv_count(&printer->csv, number);
		csv_end_record(&printer->csv);
	} else {
		show_field(printer, label, shown, COLUMN_NUMBER);
	}
}

void record_printer_real(struct record_printer *printer, const char *key, const char *label,
			 double number)
{
	AUTO(free) char *shown = mem_printf("%.*g", fabs(number) < 1e6 ? 6 : 15, number);

	if (is_format(printer, FORMAT_JSON)) {
		json_real(&printer->json, key, number);
	} else if (!is_format(printer, FORMAT_CSV)) {
		show_field(printer, label, isnan(number) ? "unknown" : shown, COLUMN_NUMBER);
	} else if (!isnan(number)) {
		begin_csv_field(printer, key);
		csv_real(&printer->csv, number);
		csv_end_record(&printer->csv);
	}
}
