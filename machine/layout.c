// machine/layout.c: the topology, as a diagram for people and as tables for programs.
#include "base/units.h"
#include "machine/sections.h"

static bool is_in_socket(const struct topology *topology, const cpu_list *cpus, int socket)
{
	if (!cpus->count)
		return false;
	vector_each (cpu, &topology->cpus) {
		if (cpu->id == cpus->items[0])
			return cpu->socket == socket;
	}
	return false;
}

static bool are_alike(const struct topology_cache *a, const struct topology_cache *b)
{
	return a->level == b->level && a->is_for_instructions == b->is_for_instructions &&
	       a->size == b->size && a->cpus.count == b->cpus.count;
}

// One line for each run of identical caches, the outermost first.
static void draw_caches(const struct topology *topology, int socket, FILE *out)
{
	SCOPED(vector_free) VECTOR(const struct topology_cache *) own = { 0 };
	size_t count = 0;

	vector_each (cache, &topology->caches) {
		if (is_in_socket(topology, &cache->cpus, socket))
			vector_push(&own, cache);
	}
	for (size_t i = own.count; i--;) {
		const struct topology_cache *cache = own.items[i];

		count++;
		if (i && are_alike(cache, own.items[i - 1]))
			continue;
		fprintf(out, "  ├─ %-4s%3zu × %-10s %zu CPU%s each\n", cache_name(cache), count,
			cache->size ? units_size(cache->size).text : "unknown", cache->cpus.count,
			units_plural(cache->cpus.count));
		count = 0;
	}
}

static void draw_socket(const struct topology *topology, int socket, const struct output *output)
{
	size_t cores = 0, cpus = 0;
	int last_core = -1;

	fprintf(output->file, "\n%sSocket", output->bold);
	if (socket >= 0)
		fprintf(output->file, " %d", socket);
	fprintf(output->file, "%s\n", output->plain);
	vector_each (node, &topology->nodes) {
		AUTO(free) char *list = cpus_spell(&node->cpus);

		if (is_in_socket(topology, &node->cpus, socket))
			fprintf(output->file, "  ├─ Node %d: %s, CPUs %s\n", node->id,
				node->memory ? units_size(node->memory).text : "no known memory",
				list);
	}
	draw_caches(topology, socket, output->file);
	vector_each (cpu, &topology->cpus) {
		if (cpu->socket != socket)
			continue;
		cpus++;
		cores += cpu->core != last_core;
		last_core = cpu->core;
	}
	fprintf(output->file, "  └─ %zu core%s, %zu CPU%s\n", cores, units_plural(cores), cpus,
		units_plural(cpus));
}

static struct cell id_cell(int id)
{
	return id >= 0 ? CELL(id) : NO_CELL;
}

static void list_nodes(const struct topology *topology, struct printer *printer)
{
	printer_begin_table(printer, "nodes");
	printer_add_column(printer, "node", .type = TYPE_INTEGER);
	printer_add_column(printer, "bytes", .type = TYPE_BYTES);
	printer_add_column(printer, .key = "cpus");
	vector_each (node, &topology->nodes) {
		AUTO(free) char *cpus = cpus_spell(&node->cpus);

		printer_add_row(printer, id_cell(node->id), node->memory, cpus);
	}
	printer_end_table(printer);
}

static void list_caches(const struct topology *topology, struct printer *printer)
{
	printer_begin_table(printer, "caches");
	printer_add_column(printer, .key = "name");
	printer_add_column(printer, "bytes", .type = TYPE_BYTES);
	printer_add_column(printer, "line_bytes", .type = TYPE_BYTES);
	printer_add_column(printer, .key = "cpus");
	vector_each (cache, &topology->caches) {
		AUTO(free) char *cpus = cpus_spell(&cache->cpus);

		printer_add_row(printer, cache_name(cache), cache->size, cache->line_size, cpus);
	}
	printer_end_table(printer);
}

static void list_cpus(const struct topology *topology, struct printer *printer)
{
	printer_begin_table(printer, "cpus");
	printer_add_column(printer, "cpu", .type = TYPE_INTEGER);
	printer_add_column(printer, "core", .type = TYPE_INTEGER);
	printer_add_column(printer, "socket", .type = TYPE_INTEGER);
	printer_add_column(printer, "node", .type = TYPE_INTEGER);
	vector_each (cpu, &topology->cpus)
		printer_add_row(printer, id_cell(cpu->id), id_cell(cpu->core), id_cell(cpu->socket),
				id_cell(cpu->node));
	printer_end_table(printer);
}

void topology_print(const struct topology *topology, struct printer *printer)
{
	if (!printer_is_for_people(printer)) {
		list_nodes(topology, printer);
		list_caches(topology, printer);
		list_cpus(topology, printer);
		return;
	}
	vector_each (cpu, &topology->cpus) {
		if (cpu == topology->cpus.items || cpu->socket != cpu[-1].socket)
			draw_socket(topology, cpu->socket, printer->output);
	}
}
