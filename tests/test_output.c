// The printer, and its writers of JSON, CSV and aligned text.
#include <locale.h>
#include <math.h>

#include "base/elide.h"
#include "base/printer.h"
#include "tests/support/harness.h"

static const char *written(FILE *out)
{
	assert_int_equal(fclose(out), 0);
	return (const char *)read_whole("out").data;
}

TEST(json_escapes_what_it_must)
{
	struct json json = { .out = fopen("out", "w") };

	json_begin_array(&json, NULL);
	json_text(&json, NULL, "\"\\\né\xc2\x9b\xed\xa0");
	json_real(&json, NULL, NAN);
	json_end_array(&json);
	assert_string_equal(written(json.out),
			    "[\n \"\\\"\\\\\\u000aé\\u009b\\ufffd\\ufffd\",\n null\n]\n");
}

TEST(csv_quotes_and_disarms)
{
	struct csv csv = { .out = fopen("out", "w") };

	csv_text(&csv, "a,\"b\"");
	csv_text(&csv, " @sum");
	csv_text(&csv, "");
	csv_real(&csv, -1.5);
	csv_end_record(&csv);
	assert_string_equal(written(csv.out), "\"a,\"\"b\"\"\",' @sum,,-1.5\r\n");
}

TEST(tables_fit_by_width_not_bytes)
{
	SCOPED(table_deinit) struct table table = { 0 };
	struct output output = output_plain(fopen("out", "w"), 16);

	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	table_add_column(&table, "Name", COLUMN_TEXT);
	table_add_column(&table, "N", COLUMN_NUMBER);
	table_add_cell(&table, "一二三四五六七八九十");
	table_add_cell(&table, "1");
	table_add_cell(&table, "short");
	table_add_cell(&table, "1000");
	table_print(&table, &output);
	assert_string_equal(written(output.file),
			    "Name           N\n一二…九十      1\nshort       1000\n");
}

TEST(template_arguments_go_first)
{
	FILE *out = fopen("out", "w");

	assert_int_equal(print_elided("map<pair<int, int>>::find", 20, out), 18);
	assert_int_equal(print_elided(" map<pair<int, int>>::find", 15, out), 13);
	assert_int_equal(print_elided(" unpaired::operator<<", 12, out), 12);
	assert_string_equal(written(out), "map<pair<…>>::find map<…>::find unpa…ator<<");
}

TEST(a_long_count_keeps_its_digits)
{
	struct csv csv = { .out = fopen("out", "w") };

	csv_real(&csv, 12345678901);
	csv_real(&csv, 1e300);
	fputc(' ', csv.out);
	json_real(&(struct json){ .out = csv.out }, NULL, -12345678901.25);
	assert_contains(written(csv.out), "12345678901,1e+300 -12345678901");
}

TEST(a_cell_with_another_separator_is_quoted_and_disarmed)
{
	struct csv csv = { .out = fopen("out", "w"), .separator = ";" };

	csv_text(&csv, "a");
	csv_text(&csv, "=b;c");
	assert_string_equal(written(csv.out), "a;\"'=b;c\"");
}

// Prints a field, and then a table with this many of its three rows.
static const char *printed(void (*begin)(struct printer *, const struct output *),
			   enum output_format format, size_t rows)
{
	static const struct printer_column columns[] = {
		{ "host", .csv_only = true },
		{ "name", "Name", .order = ORDER_LAST },
		{ "size", "Size", .type = TYPE_BYTES },
		{ "ok", .type = TYPE_BOOL },
		{ NULL, "Share", .type = TYPE_PERCENT },
	};
	const struct cell sizes[] = { CELL(2048), UNKNOWN_CELL, NO_CELL };
	struct output output = output_plain(fopen("out", "w"), SIZE_MAX);
	struct printer printer;

	output.format = format;
	begin(&printer, &output);
	printer_begin_record(&printer, "run", NULL);
	printer_field(&printer, "time", NULL, TYPE_DURATION, 1500);
	printer_end_record(&printer);
	printer_begin_table(&printer, "files");
	printer_add_columns(&printer, columns);
	for (size_t i = 0; i < rows; i++)
		printer_add_row(&printer, "h", "a", sizes[i], i == 0,
				SHOWN_AS(12.5, i == 2 ? "~13%" : NULL));
	printer_end_table(&printer);
	printer_end(&printer);
	return written(output.file);
}

TEST(one_table_serves_every_format)
{
	assert_string_equal(printed(printer_begin, FORMAT_TABLE, 3), "    Size   Share  Name\n"
								     "2.00 KiB  12.50%  a\n"
								     " unknown  12.50%  a\n"
								     "            ~13%  a\n");
	assert_string_equal(printed(printer_begin, FORMAT_CSV, 3),
			    "host,name,size,ok\r\nh,a,2048,true\r\nh,a,,false\r\nh,a,,false\r\n");
	assert_string_equal(printed(printer_begin, FORMAT_JSON, 3),
			    "{\n \"run\": {\"time\": 1500},\n \"files\": [\n"
			    "  {\"name\": \"a\", \"size\": 2048, \"ok\": true},\n"
			    "  {\"name\": \"a\", \"size\": null, \"ok\": false},\n"
			    "  {\"name\": \"a\", \"ok\": false}]\n}\n");
}

TEST(an_empty_table_has_titles_unless_it_is_a_section)
{
	assert_string_equal(printed(printer_begin, FORMAT_TABLE, 0), "Size  Share  Name\n");
	assert_string_equal(printed(printer_begin, FORMAT_CSV, 0), "host,name,size,ok\r\n");
	assert_string_equal(printed(printer_begin_sections, FORMAT_TABLE, 0), "");
}

TEST(sections_have_a_csv_line_for_each_known_value)
{
	assert_string_equal(printed(printer_begin_sections, FORMAT_CSV, 2),
			    "section,number,field,value\r\nrun,1,time,1500\r\n"
			    "files,1,host,h\r\nfiles,1,name,a\r\nfiles,1,size,2048\r\n"
			    "files,1,ok,true\r\nfiles,2,host,h\r\nfiles,2,name,a\r\n"
			    "files,2,ok,false\r\n");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(json_escapes_what_it_must),
		IN_SCRATCH(csv_quotes_and_disarms),
		IN_SCRATCH(tables_fit_by_width_not_bytes),
		IN_SCRATCH(template_arguments_go_first),
		IN_SCRATCH(a_long_count_keeps_its_digits),
		IN_SCRATCH(a_cell_with_another_separator_is_quoted_and_disarmed),
		IN_SCRATCH(one_table_serves_every_format),
		IN_SCRATCH(an_empty_table_has_titles_unless_it_is_a_section),
		IN_SCRATCH(sections_have_a_csv_line_for_each_known_value),
	};

	return RUN_TESTS(tests, argc, argv);
}
