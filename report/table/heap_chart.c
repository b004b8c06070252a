#include "report/table/heap_chart.h"

#include <string.h>
#include <sys/param.h>

#include "base/units.h"

enum {
	AXIS_WIDTH = 11,
	WIDEST = 80,
	NARROWEST = 40,
	TALL = 8,
	SHORT = 4, // On a terminal with fewer than ROOMY_HEIGHT lines.
	ROOMY_HEIGHT = 50,
};

#define BOTH "█"
#define ONLY_HEAP "▒"
#define ONLY_RESIDENT "░"

// The most within that part of the run.
static struct memory_point column_of(const struct heap_history *history, size_t column,
				     size_t width)
{
	size_t count = history->points.count, first = column * count / width;
	struct heap_history part = { .points = { history->points.items + first,
						 MAX((column + 1) * count / width - first, 1) } };

	return heap_history_highest(&part);
}

static void draw_line(const struct heap_history *history, double level, size_t width, FILE *out)
{
	size_t blanks = 0;

	for (size_t column = 0; column < width; column++) {
		struct memory_point point = column_of(history, column, width);
		bool has_heap = point.heap >= level, has_resident = point.resident >= level;

		if (!has_heap && !has_resident) {
			blanks++;
			continue;
		}
		fprintf(out, "%*s%s", (int)blanks, "",
			!has_heap      ? ONLY_RESIDENT
			: has_resident ? BOTH
				       : ONLY_HEAP);
		blanks = 0;
	}
	putc('\n', out);
}

static void draw_legend(const struct heap_history *history, size_t width, bool is_one_of_several,
			const struct output *output)
{
	struct quantity end = units_duration((double)history->points.count * history->step);

	fprintf(output->file, "%s%*s 0%*s\n", output->faint, AXIS_WIDTH - 1, "", (int)width - 1,
		end.text);
	fprintf(output->file,
		"%*s%s" BOTH " heap  " ONLY_HEAP " heap, not resident  " ONLY_RESIDENT
		" resident, not heap%s\n",
		width + AXIS_WIDTH < WIDEST ? 0 : AXIS_WIDTH, "",
		is_one_of_several ? "First run: " : "", output->plain);
}

void heap_chart_draw(const struct profile *profile, const struct output *output)
{
	const struct heap_history *history = profile->heaps.items;

	if (!history || output->format != FORMAT_TABLE || output->width < NARROWEST)
		return;
	struct memory_point highest = heap_history_highest(history);
	uint64_t top = MAX(highest.heap, highest.resident);
	size_t width = MIN(output->width, WIDEST) - AXIS_WIDTH;
	size_t height = output->height < ROOMY_HEIGHT ? SHORT : TALL;

	if (!top)
		return;
	putc('\n', output->file);
	for (size_t line = height; line > 0; line--) {
		bool has_label = line == height || line == height / 2;
		struct quantity label = units_size((double)top * line / height);

		fprintf(output->file, "%s%*s%s%s", output->faint, AXIS_WIDTH - 1,
			has_label ? label.text : "", has_label ? "┤" : "│", output->plain);
		draw_line(history, (double)top * (line - 0.5) / height, width, output->file);
	}
	draw_legend(history, width, profile->heaps.count > 1, output);
	putc('\n', output->file);
}

static void write_history(const struct heap_history *history, struct printer *printer)
{
	printer_begin_record(printer, NULL, NULL);
	printer_field(printer, "peak", NULL, TYPE_BYTES, history->peak);
	printer_field(printer, "peak_time", NULL, TYPE_DURATION, history->peak_time);
	printer_field(printer, "step", NULL, TYPE_DURATION, history->step);
	printer_begin_list(printer, "heap");
	vector_each (point, &history->points)
		printer_field(printer, NULL, NULL, TYPE_BYTES, point->heap);
	printer_end_list(printer);
	printer_begin_list(printer, "resident");
	vector_each (point, &history->points)
		printer_field(printer, NULL, NULL, TYPE_BYTES, point->resident);
	printer_end_list(printer);
	printer_end_record(printer);
}

void heap_chart_write(const struct profile *profile, struct printer *printer)
{
	if (!profile->heaps.count)
		return;
	printer_begin_list(printer, "memory");
	vector_each (history, &profile->heaps)
		write_history(history, printer);
	printer_end_list(printer);
}
