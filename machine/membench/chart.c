#include "machine/membench/chart.h"

#include <math.h>

enum {
	MARGIN = 8,
	POINT_WIDTH = 2,
	POINTS_PER_LABEL = 4,
	EIGHTHS = 8,
};

// The cache that this point is the last to fit in, if any.
static const char *level_ending_at(const struct latency_curve *curve,
				   const struct latency_point *point)
{
	if (point == vector_last(&curve->points))
		return NULL;
	vector_each (level, &curve->levels) {
		if (point->size <= level->size && level->size < point[1].size)
			return level->name;
	}
	return NULL;
}

static void draw_level_names(const struct latency_curve *curve, FILE *out)
{
	int written = fprintf(out, "%*s", MARGIN - 2, "ns");

	vector_each (point, &curve->points) {
		const char *name = level_ending_at(curve, point);
		int end = MARGIN + POINT_WIDTH * (point - curve->points.items + 1);

		if (name)
			written += fprintf(out, " %*s", end - written - 1, name);
	}
	fputc('\n', out);
}

// A row spans one doubling, and is labelled with its top.
static void draw_row(const struct latency_curve *curve, int top, const struct output *output)
{
	static const char *const blocks[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };

	fprintf(output->file, "%*g ┤", MARGIN - 2, exp2(top));
	vector_each (point, &curve->points) {
		double part = fmin(fmax(log2(point->ns) - (top - 1), 0), 1);
		const char *block = blocks[lround(part * EIGHTHS)];

		fputs(block, output->file);
		if (level_ending_at(curve, point))
			fprintf(output->file, "%s┊%s", output->faint, output->plain);
		else
			fputs(block, output->file);
	}
	fputc('\n', output->file);
}

static void draw_sizes(const struct latency_curve *curve, FILE *out)
{
	fprintf(out, "%*s└", MARGIN - 1, "");
	for (size_t i = 0; i < curve->points.count; i++)
		fputs(i % POINTS_PER_LABEL ? "──" : "┬─", out);
	fprintf(out, "\n%*s", MARGIN, "");
	for (size_t i = 0; i < curve->points.count; i += POINTS_PER_LABEL) {
		double size = curve->points.items[i].size / 1024.0;
		const char *unit = "KMG";

		for (; size >= 1024 && unit[1]; unit++)
			size /= 1024;
		int length = fprintf(out, "%.4g %ciB", size, *unit);

		if (i + POINTS_PER_LABEL < curve->points.count)
			fprintf(out, "%*s", POINT_WIDTH * POINTS_PER_LABEL - length, "");
	}
	fputc('\n', out);
}

void chart_draw(const struct latency_curve *curve, const struct output *output)
{
	double lowest = INFINITY, highest = 0;

	vector_each (point, &curve->points) {
		lowest = fmin(lowest, point->ns);
		highest = fmax(highest, point->ns);
	}
	// Low enough that the shortest bar shows.
	int bottom = floor(log2(lowest) - 1.0 / EIGHTHS);

	draw_level_names(curve, output->file);
	for (int top = ceil(log2(highest)); top > bottom; top--)
		draw_row(curve, top, output);
	draw_sizes(curve, output->file);
}
