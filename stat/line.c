#include "stat/line.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/csv.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"

enum {
	VALUE_WIDTH = 18,
	EVENT_WIDTH = 32,
	FIGURE_WIDTH = 36,
};

static const struct aggregate_column {
	const char *key, *title;
	int width;
	bool has_cpu_count;
} aggregate_columns[] = {
	[AGGREGATE_BY_CPU] = { "cpu", "CPU", 10, false },
	[AGGREGATE_BY_CORE] = { "core", "core", 15, true },
	[AGGREGATE_BY_SOCKET] = { "socket", "socket", 6, true },
	[AGGREGATE_BY_THREAD] = { "thread", "comm-pid", 24, false },
	[AGGREGATE_BY_REGION] = { "region", "region", 24, false },
};

static double seconds_of(const struct stat_line *line)
{
	return (double)line->time / NS_PER_SECOND;
}

static char *value_text(const struct stat_line *line, bool is_for_people)
{
	if (!line->event)
		return mem_strdup("");
	if (line->absence)
		return mem_strdup(line->absence);
	if (is_for_people && !line->decimals && line->value >= 0 && line->value < 0x1p64)
		return mem_strdup(units_count(round(line->value)).text);
	return mem_printf("%.*f", line->decimals, line->value);
}

static char *figure_text(const struct derived *figure)
{
	if (!figure->unit)
		return mem_strdup("");
	if (figure->decimals == 2)
		return mem_printf(" # %7.2f%c %s", figure->value, figure->is_percentage ? '%' : ' ',
				  figure->unit);
	return mem_printf(" # %8.*f %s", figure->decimals, figure->value, figure->unit);
}

static void print_trimmed(char *text, FILE *out)
{
	size_t length = strlen(text);

	while (length && text[length - 1] == ' ')
		text[--length] = '\0';

	AUTO(free) char *printable = text_printable(text);

	fprintf(out, "%s\n", printable);
}

static void print_for_people(const struct stat_line *line, const struct layout *layout)
{
	const struct aggregate_column *column = &aggregate_columns[layout->aggregation_mode];
	AUTO(free) char *aggregate = text_printable(line->aggregate);
	AUTO(free) char *value = value_text(line, true);
	AUTO(free) char *figure = figure_text(&line->figure);
	AUTO(free) char *spread = mem_printf("  ( +-%6.2f%% )", line->spread);
	AUTO(free) char *share = mem_printf("  (%.2f%%)", line->running_share);
	AUTO(free)
	char *text = mem_printf("%*s %-4s %-*s%-*s%s%s", VALUE_WIDTH, value, line->unit ?: "",
				EVENT_WIDTH, line->event ?: "", FIGURE_WIDTH, figure,
				line->has_spread && line->spread ? spread : "",
				line->event && line->running_share < 99.995 ? share : "");

	if (line->time)
		fprintf(layout->out, "%16.9f ", seconds_of(line));
	if (column->key)
		fprintf(layout->out, "%-*s ", column->width, aggregate);
	if (column->has_cpu_count)
		fprintf(layout->out, "%4u ", line->cpu_count);
	print_trimmed(text, layout->out);
}

// perf quotes nothing, so a thread's name must not be able to add a field, or be a formula.
static void print_aggregate_field(const char *aggregate, const char *separator, FILE *out)
{
	AUTO(free) char *text = text_printable(aggregate);

	for (char *found = text; (found = strstr(found, separator)); found++)
		*found = strchr(separator, '_') ? '.' : '_';
	fprintf(out, "%s%s%s", csv_is_formula(text) || *text == '"' ? "'" : "", text, separator);
}

static void print_separated(const struct stat_line *line, const struct layout *layout)
{
	const struct aggregate_column *column = &aggregate_columns[layout->aggregation_mode];
	const struct derived *figure = &line->figure;
	const char *separator = layout->separator;
	AUTO(free) char *value = value_text(line, false);
	FILE *out = layout->out;

	if (line->time)
		fprintf(out, "%16.9f%s", seconds_of(line), separator);
	if (column->key)
		print_aggregate_field(line->aggregate, separator, out);
	if (column->has_cpu_count)
		fprintf(out, "%u%s", line->cpu_count, separator);
	fprintf(out, "%s%s%s%s%s%s", value, separator, line->unit ?: "", separator,
		line->event ?: "", separator);
	if (line->has_spread)
		fprintf(out, "%.2f%%%s", line->spread, separator);
	if (line->event)
		fprintf(out, "%" PRIu64 "%s%.2f%s", line->running, separator, line->running_share,
			separator);
	else
		fprintf(out, "%s%s", separator, separator);
	if (figure->unit && !isnan(figure->value))
		fprintf(out, "%.*f", figure->decimals, figure->value);
	fprintf(out, "%s%s\n", separator, figure->unit ?: "");
}

static void print_member(const char *key, const char *text, const char *after, FILE *out)
{
	fprintf(out, "\"%s\" : ", key);
	json_text(&(struct json){ .out = out }, NULL, text);
	fputs(after, out);
}

static void print_json_count(const struct stat_line *line, FILE *out)
{
	AUTO(free) char *value = mem_printf("%f", line->value);

	print_member("counter-value", line->absence ?: value, ", ", out);
	print_member("unit", line->unit ?: "", ", ", out);
	print_member("event", line->event, ", ", out);
	if (line->has_spread)
		fprintf(out, "\"variance\" : %.2f, ", line->spread);
	fprintf(out, "\"event-runtime\" : %" PRIu64 ", \"pcnt-running\" : %.2f, ", line->running,
		line->running_share);
}

static void print_json(const struct stat_line *line, const struct layout *layout)
{
	const struct aggregate_column *column = &aggregate_columns[layout->aggregation_mode];
	size_t prefix = layout->aggregation_mode == AGGREGATE_BY_CPU ? strlen("CPU") : 0;
	FILE *out = layout->out;

	fputc('{', out);
	if (line->time)
		fprintf(out, "\"interval\" : %.9f, ", seconds_of(line));
	if (column->key)
		print_member(column->key, line->aggregate + prefix, ", ", out);
	if (column->has_cpu_count)
		fprintf(out, "\"aggregate-number\" : %u, ", line->cpu_count);
	if (line->event)
		print_json_count(line, out);
	if (isnan(line->figure.value))
		fputs("\"metric-value\" : null, ", out);
	else
		fprintf(out, "\"metric-value\" : %f, ", line->figure.value);
	print_member("metric-unit", line->figure.unit ?: "", "}\n", out);
}

void line_print(const struct stat_line *line, const struct layout *layout)
{
	if (layout->is_json)
		print_json(line, layout);
	else if (layout->separator)
		print_separated(line, layout);
	else
		print_for_people(line, layout);
}

void line_print_interval_titles(const struct layout *layout)
{
	const struct aggregate_column *column = &aggregate_columns[layout->aggregation_mode];

	fprintf(layout->out, "#%15s ", "time");
	if (column->key)
		fprintf(layout->out, "%-*s ", column->width, column->title);
	fprintf(layout->out, "%s%*s unit events\n", column->has_cpu_count ? "cpus " : "",
		VALUE_WIDTH, "counts");
}
