#include "machine/membench/print.h"

#include <math.h>

#include "base/printer.h"
#include "base/units.h"
#include "machine/membench/chart.h"

enum {
	CELL_WIDTH = 10,
};

static struct quantity rate_text(double mb_per_second)
{
	return isnan(mb_per_second) ? (struct quantity){ "unknown" }
				    : units_count(llround(mb_per_second));
}

static struct quantity latency_text(double ns)
{
	struct quantity result = { "unknown" };

	if (!isnan(ns))
		snprintf(result.text, sizeof(result.text), "%.1f", ns);
	return result;
}

static void end_with_latency(struct printer *printer, double ns)
{
	printer_add_row(printer, SHOWN_AS(ns, latency_text(ns).text));
}

static void print_setup(const struct membench_plan *plan, const struct membench_results *results,
			struct printer *printer)
{
	AUTO(free) char *cpus = cpus_spell(&plan->cpus);
	long huge = lround(results->curve.huge_page_percent);

	printer_begin_record(printer, "setup", "Setup");
	printer_text(printer, "cpus", "CPUs", cpus);
	printer_text(printer, "vector", "Vector code", plan->kernels->name);
	printer_field(printer, "array_bytes", "Each array", TYPE_BYTES, plan->array_size);
	printer_field(printer, "chain_bytes", "Longest chain", TYPE_BYTES, plan->chain_size);
	if (results->has[PART_LATENCY])
		printer_field(printer, "huge_page_percent", "In huge pages", TYPE_PERCENT,
			      SHOWN_AS(huge, units_share(huge, 100).text));
	printer_end_record(printer);
}

static void print_bandwidths(const struct membench_results *results, struct printer *printer)
{
	static const struct printer_column columns[] = {
		{ "kernel", "Bandwidth", .type = TYPE_TEXT },
		{ "stores", "Stores", .type = TYPE_TEXT },
		{ "mb_per_second", "Best MB/s", .type = TYPE_COUNT },
		{ "mean_mb_per_second", "Mean MB/s", .type = TYPE_COUNT },
	};

	printer_begin_table(printer, "bandwidth");
	printer_add_columns(printer, columns);
	for (enum stores stores = 0; stores < STORES_COUNT; stores++) {
		for (enum kernel kernel = 0; kernel < KERNEL_COUNT; kernel++) {
			const struct bandwidth *rate = &results->bandwidths[stores][kernel];

			printer_add_row(printer, kernel_name(kernel), stores_name(stores),
					rate->best, rate->mean);
		}
	}
	printer_end_table(printer);
}

static void print_curve(const struct latency_curve *curve, struct printer *printer)
{
	if (printer_is_for_people(printer)) {
		printer_heading(printer, "Latency by working set");
		chart_draw(curve, printer->output);
		return;
	}
	printer_begin_table(printer, "latency");
	printer_add_column(printer, "bytes", .type = TYPE_BYTES);
	printer_add_column(printer, "ns", .type = TYPE_REAL);
	vector_each (point, &curve->points)
		printer_add_row(printer, point->size, point->ns);
	printer_end_table(printer);
}

static void print_levels(const struct latency_curve *curve, struct printer *printer)
{
	static const struct printer_column columns[] = {
		{ "name", "Level", .type = TYPE_TEXT },
		{ "cache_bytes", "Size", .type = TYPE_BYTES },
		{ "bytes", "Measured at", .type = TYPE_BYTES },
		{ "ns", "ns", .type = TYPE_REAL },
	};

	printer_begin_table(printer, "levels");
	printer_add_columns(printer, columns);
	vector_each (level, &curve->levels) {
		printer_add_cells(printer, level->name, level->size ? CELL(level->size) : NO_CELL,
				  level->typical.size);
		end_with_latency(printer, level->typical.ns);
	}
	printer_end_table(printer);
}

static void print_loaded(const struct loaded_point *points, struct printer *printer)
{
	printer_begin_table(printer, "loaded");
	printer_add_column(printer, "mb_per_second", "Load, MB/s", .type = TYPE_COUNT);
	printer_add_column(printer, "ns", "Latency, ns", .type = TYPE_REAL);
	for (size_t i = 0; i < LOAD_STEPS; i++) {
		printer_add_cells(printer, points[i].mb_per_second);
		end_with_latency(printer, points[i].ns);
	}
	printer_end_table(printer);
}

static void draw_matrix(const node_matrix *matrix, size_t columns, bool of_latency, FILE *out)
{
	fputs("CPUs \\ memory", out);
	for (size_t i = 0; i < columns; i++)
		fprintf(out, "%*d", CELL_WIDTH, matrix->items[i].memory_node);
	for (size_t i = 0; i < matrix->count; i++) {
		const struct node_pair *pair = &matrix->items[i];
		struct quantity cell =
			of_latency ? latency_text(pair->ns) : rate_text(pair->mb_per_second);

		if (!i || pair->cpu_node != pair[-1].cpu_node)
			fprintf(out, "\n%-13d", pair->cpu_node);
		fprintf(out, "%*s", CELL_WIDTH, cell.text);
	}
	fputc('\n', out);
}

static void print_nodes(const node_matrix *matrix, size_t columns, struct printer *printer)
{
	if (printer_is_for_people(printer)) {
		printer_heading(printer, "Triad from node to node, MB/s");
		draw_matrix(matrix, columns, false, printer->output->file);
		printer_heading(printer, "Latency from node to node, ns");
		draw_matrix(matrix, columns, true, printer->output->file);
		return;
	}
	printer_begin_table(printer, "nodes");
	printer_add_column(printer, "cpu_node", .type = TYPE_INTEGER);
	printer_add_column(printer, "memory_node", .type = TYPE_INTEGER);
	printer_add_column(printer, "mb_per_second", .type = TYPE_COUNT);
	printer_add_column(printer, "ns", .type = TYPE_REAL);
	vector_each (pair, matrix)
		printer_add_row(printer, pair->cpu_node, pair->memory_node, pair->mb_per_second,
				pair->ns);
	printer_end_table(printer);
}

void membench_print(const struct membench_plan *plan, const struct membench_results *results,
		    const struct output *output)
{
	struct printer printer;

	printer_begin_sections(&printer, output);
	print_setup(plan, results, &printer);
	if (results->has[PART_BANDWIDTH])
		print_bandwidths(results, &printer);
	if (results->has[PART_LATENCY]) {
		print_curve(&results->curve, &printer);
		print_levels(&results->curve, &printer);
	}
	if (results->has[PART_LOADED])
		print_loaded(results->loaded, &printer);
	if (results->has[PART_NODES])
		print_nodes(&results->nodes, plan->topology.nodes.count, &printer);
	printer_end(&printer);
}
