#include "stat/system/show.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/printer.h"
#include "base/text.h"

// The metrics of one part, one socket or the whole machine.
struct figures {
	char *socket; // S0, or "all".
	const char *part; // Or "all".
	double values[MAX_FORMULA_NAMES];
	bool applies[MAX_FORMULA_NAMES];
};

typedef VECTOR(struct figures) figures_list;

static void figures_free(figures_list *list)
{
	vector_each (figures, list)
		free(figures->socket);
	vector_free(list);
}

// Leaves out a scope to which no metric applies.
static void add_figures(const struct monitor *monitor, struct scope scope, figures_list *out)
{
	struct figures figures = { .part = "all" };

	monitor_evaluate(monitor, scope, figures.values, figures.applies);
	if (!memchr(figures.applies, true, sizeof(figures.applies)))
		return;
	if (scope.part != NO_PART)
		figures.part = monitor->parts.items[scope.part].name;
	if (scope.socket != ANY_SOCKET)
		figures.socket = mem_printf("S%d", scope.socket);
	else
		figures.socket = mem_strdup(scope.part == NO_PART ? "all" : "?");
	vector_push(out, figures);
}

// The least socket above `socket`, or ANY_SOCKET.
static int next_socket(const struct monitor *monitor, int socket)
{
	int next = ANY_SOCKET;

	vector_each (entry, &monitor->sensors) {
		if (entry->scope.socket > socket &&
		    (next == ANY_SOCKET || entry->scope.socket < next))
			next = entry->scope.socket;
	}
	return next;
}

static void gather(const struct monitor *monitor, bool has_parts, figures_list *parts,
		   figures_list *totals)
{
	int socket = ANY_SOCKET;

	do {
		socket = next_socket(monitor, socket);
		for (size_t i = 0; has_parts && i < monitor->parts.count; i++) {
			if (monitor->parts.items[i].socket == socket)
				add_figures(monitor, (struct scope){ socket, i }, parts);
		}
		add_figures(monitor, (struct scope){ socket, NO_PART }, totals);
	} while (socket != ANY_SOCKET);
}

static bool applies_to_any(const figures_list *list, size_t metric)
{
	vector_each (figures, list) {
		if (figures->applies[metric])
			return true;
	}
	return false;
}

static void add_value(struct printer *printer, const struct figures *figures, size_t metric)
{
	AUTO(free) char *text = mem_printf("%.2f", figures->values[metric]);

	if (!figures->applies[metric])
		printer_add_cells(printer, "-");
	else
		printer_add_cells(printer,
				  isnan(figures->values[metric]) ? UNKNOWN_CELL : CELL(text));
}

static void print_parts(struct printer *printer, const figures_list *parts, const name_list *titles)
{
	printer_begin_table(printer, NULL);
	printer_add_column(printer, .title = "Socket");
	printer_add_column(printer, .title = "Part");
	for (size_t i = 0; i < titles->count; i++)
		printer_add_column(printer,
				   .title = applies_to_any(parts, i) ? titles->items[i] : NULL,
				   .type = TYPE_REAL);
	vector_each (part, parts) {
		printer_add_cells(printer, part->socket, part->part);
		for (size_t i = 0; i < titles->count; i++)
			add_value(printer, part, i);
		printer_end_row(printer);
	}
	printer_end_table(printer);
}

static void print_totals(struct printer *printer, const figures_list *totals,
			 const name_list *titles)
{
	printer_begin_table(printer, NULL);
	printer_add_column(printer, .title = "Metric");
	vector_each (total, totals)
		printer_add_column(printer, .title = total->socket, .type = TYPE_REAL);
	for (size_t i = 0; i < titles->count; i++) {
		if (!applies_to_any(totals, i))
			continue;
		printer_add_cells(printer, titles->items[i]);
		vector_each (total, totals)
			add_value(printer, total, i);
		printer_end_row(printer);
	}
	printer_end_table(printer);
}

static void print_tables(const struct monitor *monitor, const figures_list *parts,
			 const figures_list *totals, FILE *out)
{
	SCOPED(names_free) name_list titles = { 0 };
	struct output output = output_plain(out, SIZE_MAX);
	struct printer printer;

	vector_each (metric, &monitor->formulas.metrics)
		vector_push(&titles, mem_printf("%s%s%s", metric->label, *metric->unit ? " " : "",
						metric->unit));
	printer_begin_sections(&printer, &output);
	print_parts(&printer, parts, &titles);
	print_totals(&printer, totals, &titles);
	printer_end(&printer);
	fputc('\n', out);
}

// -x and -j write a line for each value, as in the rest of stat, and so not through the printer.
struct record {
	double time, value;
	const char *socket, *part, *metric, *unit;
};

// Quoted as in RFC 4180, and never taken for a formula by a spreadsheet.
static void print_field(const char *text, const char *end, const struct layout *layout)
{
	csv_text(&(struct csv){ .out = layout->out, .separator = layout->separator }, text);
	fputs(end, layout->out);
}

static void print_fields(const struct record *record, const struct layout *layout)
{
	const char *gap = layout->separator;

	fprintf(layout->out, "%.9f%s", record->time, gap);
	print_field(record->socket, gap, layout);
	print_field(record->part, gap, layout);
	print_field(record->metric, gap, layout);
	if (!isnan(record->value))
		fprintf(layout->out, "%f", record->value);
	fputs(gap, layout->out);
	print_field(record->unit, "\n", layout);
}

// With braces of its own, as json_begin_object would give each member a line.
static void print_object(const struct record *record, FILE *out)
{
	struct json json = { .out = out };

	fputc('{', out);
	json_real(&json, "time", record->time);
	json_text(&json, "socket", record->socket);
	json_text(&json, "part", record->part);
	json_text(&json, "metric", record->metric);
	json_real(&json, "value", record->value);
	json_text(&json, "unit", record->unit);
	fputs("}\n", out);
}

static void print_record(const struct monitor *monitor, const struct figures *figures, size_t index,
			 double seconds, const struct layout *layout)
{
	const struct metric *metric = &monitor->formulas.metrics.items[index];
	AUTO(free) char *name = mem_printf("%s.%s", monitor->name, metric->name);
	struct record record = {
		seconds, figures->values[index], figures->socket, figures->part, name, metric->unit
	};

	if (layout->is_json)
		print_object(&record, layout->out);
	else
		print_fields(&record, layout);
}

static void print_records(const struct monitor *monitor, const figures_list *list, double seconds,
			  const struct layout *layout)
{
	vector_each (figures, list) {
		for (size_t i = 0; i < monitor->formulas.metrics.count; i++) {
			if (figures->applies[i])
				print_record(monitor, figures, i, seconds, layout);
		}
	}
}

void monitor_show_field_names(const struct layout *layout)
{
	static const char *const names[] = { "time", "socket", "part", "metric", "value", "unit" };

	for (size_t i = 0; layout->separator && i < ARRAY_SIZE(names); i++)
		fprintf(layout->out, "%s%s", names[i],
			i + 1 < ARRAY_SIZE(names) ? layout->separator : "\n");
}

void monitor_show(const struct monitor *monitor, uint64_t time, const struct layout *layout)
{
	SCOPED(figures_free) figures_list parts = { 0 };
	SCOPED(figures_free) figures_list totals = { 0 };
	double seconds = (double)time / NS_PER_SECOND;

	gather(monitor, layout->aggregation_mode != AGGREGATE_BY_SOCKET, &parts, &totals);
	if (!totals.count)
		return;
	if (layout_is_for_people(layout)) {
		AUTO(free) char *name = text_printable(monitor->name);

		fprintf(layout->out, "%s, from %.3f to %.3f s\n\n", name,
			(double)(time - monitor->elapsed) / NS_PER_SECOND, seconds);
		print_tables(monitor, &parts, &totals, layout->out);
	} else {
		print_records(monitor, &parts, seconds, layout);
		print_records(monitor, &totals, seconds, layout);
	}
}
