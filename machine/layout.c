#include "machine/layout.h"

#include "base/units.h"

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

// One line for each run of like caches, the outermost first.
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

static void list_id(struct record_printer *printer, const char *key, int id)
{
	if (id >= 0)
		record_printer_number(printer, key, NULL, id, "");
}

static void end_with_cpus(struct record_printer *printer, const cpu_list *cpus)
{
	AUTO(free) char *list = cpus_spell(cpus);

	record_printer_text(printer, "cpus", NULL, list);
	record_printer_end_record(printer);
}

static void list_all(const struct topology *topology, struct record_printer *printer)
{
	record_printer_begin_list(printer, "nodes", true);
	vector_each (node, &topology->nodes) {
		record_printer_begin_record(printer, NULL);
		list_id(printer, "node", node->id);
		record_printer_number(printer, "bytes", NULL, node->memory, "");
		end_with_cpus(printer, &node->cpus);
	}
	record_printer_end_list(printer);

	record_printer_begin_list(printer, "caches", true);
	vector_each (cache, &topology->caches) {
		record_printer_begin_record(printer, NULL);
		record_printer_text(printer, "name", NULL, cache_name(cache));
		record_printer_number(printer, "bytes", NULL, cache->size, "");
		record_printer_number(printer, "line_bytes", NULL, cache->line_size, "");
		end_with_cpus(printer, &cache->cpus);
	}
	record_printer_end_list(printer);

	record_printer_begin_list(printer, "cpus", true);
	vector_each (cpu, &topology->cpus) {
		record_printer_begin_record(printer, NULL);
		list_id(printer, "cpu", cpu->id);
		list_id(printer, "core", cpu->core);
		list_id(printer, "socket", cpu->socket);
		list_id(printer, "node", cpu->node);
		record_printer_end_record(printer);
	}
	record_printer_end_list(printer);
}

void topology_print(const struct topology *topology, struct record_printer *printer)
{
	if (printer->output->format != FORMAT_TABLE) {
		list_all(topology, printer);
		return;
	}
	vector_each (cpu, &topology->cpus) {
		if (cpu == topology->cpus.items || cpu->socket != cpu[-1].socket)
			draw_socket(topology, cpu->socket, printer->output);
	}
}
