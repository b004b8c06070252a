#include "machine/membench/print.h"

#include <math.h>

#include "base/record_printer.h"
#include "base/units.h"
#include "machine/membench/chart.h"

enum {
	CELL_WIDTH = 10,
};

static bool is_for_people(const struct record_printer *printer)
{
	return printer->output->format == FORMAT_TABLE;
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

static void print_figure(struct record_printer *printer, const char *key, const char *label,
			 double figure, struct quantity (*spell)(double))
{
	if (is_for_people(printer))
		record_printer_number(printer, key, label, 0, spell(figure).text);
	else
		record_printer_real(printer, key, label, figure);
}

static void print_size(struct record_printer *printer, const char *key, const char *label,
		       uint64_t size)
{
	record_printer_number(printer, key, label, size, units_size(size).text);
}

static void print_setup(const struct membench_plan *plan, const struct membench_results *results,
			struct record_printer *printer)
{
	AUTO(free) char *cpus = cpus_spell(&plan->cpus);
	double huge = results->curve.huge_page_percent;

	record_printer_begin_section(printer, "setup", "Setup");
	record_printer_text(printer, "cpus", "CPUs", cpus);
	record_printer_text(printer, "vector", "Vector code", plan->kernels->name);
	print_size(printer, "array_bytes", "Each array", plan->array_size);
	print_size(printer, "chain_bytes", "Longest chain", plan->chain_size);
	if (results->has[PART_LATENCY])
		record_printer_number(printer, "huge_page_percent", "In huge pages", lround(huge),
				      units_share(lround(huge), 100).text);
	record_printer_end_record(printer);
}

static void print_bandwidths(const struct membench_results *results, struct record_printer *printer)
{
	record_printer_begin_list(printer, "bandwidth", true);
	for (enum stores stores = 0; stores < STORES_COUNT; stores++) {
		for (enum kernel kernel = 0; kernel < KERNEL_COUNT; kernel++) {
			const struct bandwidth *rate = &results->bandwidths[stores][kernel];

			record_printer_begin_record(printer, NULL);
			record_printer_text(printer, "kernel", "Bandwidth", kernel_name(kernel));
			record_printer_text(printer, "stores", "Stores", stores_name(stores));
			print_figure(printer, "mb_per_second", "Best MB/s", rate->best, spell_rate);
			print_figure(printer, "mean_mb_per_second", "Mean MB/s", rate->mean,
				     spell_rate);
			record_printer_end_record(printer);
		}
	}
	record_printer_end_list(printer);
}

static void print_heading(const struct output *output, const char *heading)
{
	fprintf(output->file, "\n%s%s%s\n", output->bold, heading, output->plain);
}

static void print_curve(const struct latency_curve *curve, struct record_printer *printer)
{
	if (is_for_people(printer)) {
		print_heading(printer->output, "Latency by working set");
		chart_draw(curve, printer->output);
		return;
	}
	record_printer_begin_list(printer, "latency", true);
	vector_each (point, &curve->points) {
		record_printer_begin_record(printer, NULL);
		print_size(printer, "bytes", NULL, point->size);
		record_printer_real(printer, "ns", NULL, point->ns);
		record_printer_end_record(printer);
	}
	record_printer_end_list(printer);
}

static void print_levels(const struct latency_curve *curve, struct record_printer *printer)
{
	record_printer_begin_list(printer, "levels", true);
	vector_each (level, &curve->levels) {
		record_printer_begin_record(printer, NULL);
		record_printer_text(printer, "name", "Level", level->name);
		if (level->size)
			print_size(printer, "cache_bytes", "Size", level->size);
		else if (is_for_people(printer))
			record_printer_number(printer, "cache_bytes", "Size", 0, "");
		print_size(printer, "bytes", "Measured at", level->typical.size);
		print_figure(printer, "ns", "ns", level->typical.ns, spell_latency);
		record_printer_end_record(printer);
	}
	record_printer_end_list(printer);
}

static void print_loaded(const struct loaded_point *points, struct record_printer *printer)
{
	record_printer_begin_list(printer, "loaded", true);
	for (size_t i = 0; i < LOAD_STEPS; i++) {
		record_printer_begin_record(printer, NULL);
		print_figure(printer, "mb_per_second", "Load, MB/s", points[i].mb_per_second,
			     spell_rate);
		print_figure(printer, "ns", "Latency, ns", points[i].ns, spell_latency);
		record_printer_end_record(printer);
	}
	record_printer_end_list(printer);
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

static void print_nodes(const node_matrix *matrix, size_t columns, struct record_printer *printer)
{
	if (is_for_people(printer)) {
		print_heading(printer->output, "Triad from node to node, MB/s");
		draw_matrix(matrix, columns, false, printer->output->file);
		print_heading(printer->output, "Latency from node to node, ns");
		draw_matrix(matrix, columns, true, printer->output->file);
		return;
	}
	record_printer_begin_list(printer, "nodes", true);
	vector_each (pair, matrix) {
		record_printer_begin_record(printer, NULL);
		record_printer_number(printer, "cpu_node", NULL, pair->cpu_node, "");
		record_printer_number(printer, "memory_node", NULL, pair->memory_node, "");
		record_printer_real(printer, "mb_per_second", NULL, pair->mb_per_second);
		record_printer_real(printer, "ns", NULL, pair->ns);
		record_printer_end_record(printer);
	}
	record_printer_end_list(printer);
}

void membench_print(const struct membench_plan *plan, const struct membench_results *results,
		    const struct output *output)
{
	struct record_printer printer;

	record_printer_begin(&printer, output);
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
	record_printer_end(&printer);
}
