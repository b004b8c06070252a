// The writers of JSON, CSV and aligned text.
#include <locale.h>
#include <math.h>

#include "base/csv.h"
#include "base/elide.h"
#include "base/json.h"
#include "base/table.h"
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
	FILE *out = fopen("out", "w");

	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	table_add_column(&table, "Name", COLUMN_TEXT);
	table_add_column(&table, "N", COLUMN_NUMBER);
	table_add_cell(&table, "一二三四五六七八九十");
	table_add_cell(&table, "1");
	table_add_cell(&table, "short");
	table_add_cell(&table, "1000");
	table_fit(&table, 16);
	table_print_row(&table, 0, out);
	table_print_row(&table, 1, out);
	assert_string_equal(written(out), "一二…九十      1\nshort       1000\n");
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

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(json_escapes_what_it_must),
		IN_SCRATCH(csv_quotes_and_disarms),
		IN_SCRATCH(tables_fit_by_width_not_bytes),
		IN_SCRATCH(template_arguments_go_first),
		IN_SCRATCH(a_long_count_keeps_its_digits),
		IN_SCRATCH(a_cell_with_another_separator_is_quoted_and_disarmed),
	};

	return RUN_TESTS(tests, argc, argv);
}
