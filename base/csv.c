#include "base/csv.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

static void begin_cell(struct csv *csv)
{
	if (csv->after_cell)
		putc(',', csv->out);
	csv->after_cell = true;
}

void csv_text(struct csv *csv, const char *text)
{
	AUTO(free) char *printable = text_printable(text);
	const char *quote = strpbrk(printable, ",\"") ? "\"" : "";
	char first = printable[strspn(printable, " ")];

	begin_cell(csv);
	fputs(quote, csv->out);
	if (first && strchr("=+-@", first))
		putc('\'', csv->out);
	for (const char *at = printable; *at; at++) {
		if (*at == '"')
			putc('"', csv->out);
		putc(*at, csv->out);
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
	fprintf(csv->out, "%.10g", number);
}

void csv_end_record(struct csv *csv)
{
	fputs("\r\n", csv->out);
	csv->after_cell = false;
}
