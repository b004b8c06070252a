#include "base/csv.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

static void begin_cell(struct csv *csv)
{
	if (csv->after_cell)
		fputs(csv->separator ?: ",", csv->out);
	csv->after_cell = true;
}

bool csv_is_formula(const char *text)
{
	char first = text[strspn(text, " ")];

	return first && strchr("=+-@", first);
}

void csv_text(struct csv *csv, const char *text)
{
	AUTO(free) char *escaped = text[text_plain_length(text)] ? text_printable(text) : NULL;
	const char *printable = escaped ?: text;
	bool has_separator = csv->separator && strstr(printable, csv->separator);
	const char *quote = has_separator || strpbrk(printable, ",\"") ? "\"" : "";

	begin_cell(csv);
	fputs(quote, csv->out);
	if (csv_is_formula(printable))
		putc('\'', csv->out);
	for (const char *at = printable; *at; at++) {
		if (*at == '"')
			putc('"', csv->out);
		putc_unlocked(*at, csv->out);
	}
	fputs(quote, csv->out);
}

void csv_count(struct csv *csv, uint64_t count)
{
	begin_cell(csv);
	fprintf(csv->out, "%" PRIu64, count);
}

void csv_real(struct csv *csv, double number)
{
	begin_cell(csv);
	fputs(units_real(number).text, csv->out);
}

void csv_end_record(struct csv *csv)
{
	fputs("\r\n", csv->out);
	csv->after_cell = false;
}
