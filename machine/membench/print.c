#include "machine/membench/print.h"

#include <math.h>

#include "base/sheet.h"
#include "base/units.h"
#include "machine/membench/chart.h"

enum {
	CELL_WIDTH = 10,
};

static bool is_for_people(const struct sheet *sheet)
{
	return sheet->output->format == FORMAT_TABLE;
}

static struct quantity spell_rate(double mb_per_second)
{
	return isnan(mb_per_second) ? (struct quantity){ "unknown" }
				    : units_count(llround(mb_per_second));
}

static struct quantity spell_latency(double ns)
{
	struct quantity result = { "unknown" };

	if (!isnan(ns))
		snprintf(result.text, sizeof(result.text), "%.1f", ns);
	return result;
}

static void print_figure(struct sheet *sheet, const char *key, const char *label, double figure,
			 struct quantity (*spell)(double))
{
	if (is_for_people(sheet))
		sheet_number(sheet, key, label, 0, spell(figure).text);
	else
		sheet_real(sheet, key, label, figure);
}

static void print_size(struct sheet *sheet, const char *key, const char *label, uint64_t size)
{
	sheet_number(sheet, key, label, size, units_size(size).text);
}

static void print_setup(const struct membench_plan *plan, const struct membench_results *results,
			struct sheet *sheet)
{
	AUTO(free) char *cpus = cpus_spell(&plan->cpus);
	double huge = results->curve.huge_page_percent;

	sheet_begin_section(sheet, "setup", "Setup");
	sheet_text(sheet, "cpus", "CPUs", cpus);
	sheet_text(sheet, "vector", "Vector code", plan->kernels->name);
	print_size(sheet, "array_bytes", "Each array", plan->array_size);
	print_size(sheet, "chain_bytes", "Longest chain", plan->chain_size);
	if (results->has[PART_LATENCY])
		sheet_number(sheet, "huge_page_percent", "In huge pages", lround(huge),
			     units_share(lround(huge), 100).text);
	sheet_end_record(sheet);
}

static void print_bandwidths(const struct membench_results *results, struct sheet *sheet)
{
	sheet_begin_list(sheet, "bandwidth", true);
	for (enum stores stores = 0; stores < STORES_COUNT; stores++) {
		for (enum kernel kernel = 0; kernel < KERNEL_COUNT; kernel++) {
			const struct bandwidth *rate = &results->bandwidths[stores][kernel];

			sheet_begin_record(sheet, NULL);
			sheet_text(sheet, "kernel", "Bandwidth", kernel_name(kernel));
			sheet_text(sheet, "stores", "Stores", stores_name(stores));
			print_figure(sheet, "mb_per_second", "Best MB/s", rate->best, spell_rate);
			print_figure(sheet, "mean_mb_per_second", "Mean MB/s", rate->mean,
				     spell_rate);
			sheet_end_record(sheet);
		}
	}
	sheet_end_list(sheet);
}

static void print_heading(const struct output *output, const char *heading)
{
	fprintf(output->file, "\n%s%s%s\n", output->bold, heading, output->plain);
}

static void print_curve(const struct latency_curve *curve, struct sheet *sheet)
{
	if (is_for_people(sheet)) {
		print_heading(sheet->output, "Latency by working set");
		chart_draw(curve, sheet->output);
		return;
	}
	sheet_begin_list(sheet, "latency", true);
	vector_each (point, &curve->points) {
		sheet_begin_record(sheet, NULL);
		print_size(sheet, "bytes", NULL, point->size);
		sheet_real(sheet, "ns", NULL, point->ns);
		sheet_end_record(sheet);
	}
	sheet_end_list(sheet);
}

static void print_levels(const struct latency_curve *curve, struct sheet *sheet)
{
	sheet_begin_list(sheet, "levels", true);
	vector_each (level, &curve->levels) {
		sheet_begin_record(sheet, NULL);
		sheet_text(sheet, "name", "Level", level->name);
		if (level->size)
			print_size(sheet, "cache_bytes", "Size", level->size);
		else if (is_for_people(sheet))
			sheet_number(sheet, "cache_bytes", "Size", 0, "");
		print_size(sheet, "bytes", "Measured at", level->typical.size);
		print_figure(sheet, "ns", "ns", level->typical.ns, spell_latency);
		sheet_end_record(sheet);
	}
	sheet_end_list(sheet);
}

static void print_loaded(const struct loaded_point *points, struct sheet *sheet)
{
	sheet_begin_list(sheet, "loaded", true);
	for (size_t i = 0; i < LOAD_STEPS; i++) {
		sheet_begin_record(sheet, NULL);
		print_figure(sheet, "mb_per_second", "Load, MB/s", points[i].mb_per_second,
			     spell_rate);
		print_figure(sheet, "ns", "Latency, ns", points[i].ns, spell_latency);
		sheet_end_record(sheet);
	}
	sheet_end_list(sheet);
}

static void draw_matrix(const node_matrix *matrix, size_t columns, bool of_latency, FILE *out)
{
	fputs("CPUs \\ memory", out);
	for (size_t i = 0; i < columns; i++)
		fprintf(out, "%*d", CELL_WIDTH, matrix->items[i].memory_node);
	for (size_t i = 0; i < matrix->count; i++) {
		const struct node_pair *pair = &matrix->items[i];
		struct quantity cell =
			of_latency ? spell_latency(pair->ns) : spell_rate(pair->mb_per_second);

		if (!i || pair->cpu_node != pair[-1].cpu_node)
			fprintf(out, "\n%-13d", pair->cpu_node);
		fprintf(out, "%*s", CELL_WIDTH, cell.text);
	}
	fputc('\n', out);
}

static void print_nodes(const node_matrix *matrix, size_t columns, struct sheet *sheet)
{
	if (is_for_people(sheet)) {
		print_heading(sheet->output, "Triad from node to node, MB/s");
		draw_matrix(matrix, columns, false, sheet->output->file);
		print_heading(sheet->output, "Latency from node to node, ns");
		draw_matrix(matrix, columns, true, sheet->output->file);
		return;
	}
	sheet_begin_list(sheet, "nodes", true);
	vector_each (pair, matrix) {
		sheet_begin_record(sheet, NULL);
		sheet_number(sheet, "cpu_node", NULL, pair->cpu_node, "");
		sheet_number(sheet, "memory_node", NULL, pair->memory_node, "");
		sheet_real(sheet, "mb_per_second", NULL, pair->mb_per_second);
		sheet_real(sheet, "ns", NULL, pair->ns);
		sheet_end_record(sheet);
	}
	sheet_end_list(sheet);
}

void membench_print(const struct membench_plan *plan, const struct membench_results *results,
		    const struct output *output)
{
	struct sheet sheet;

	sheet_begin(&sheet, output);
	print_setup(plan, results, &sheet);
	if (results->has[PART_BANDWIDTH])
		print_bandwidths(results, &sheet);
	if (results->has[PART_LATENCY]) {
		print_curve(&results->curve, &sheet);
		print_levels(&results->curve, &sheet);
	}
	if (results->has[PART_LOADED])
		print_loaded(results->loaded, &sheet);
	if (results->has[PART_NODES])
		print_nodes(&results->nodes, plan->topology.nodes.count, &sheet);
	sheet_end(&sheet);
}
