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

static void list_id(struct sheet *sheet, const char *key, int id)
{
	if (id >= 0)
		sheet_number(sheet, key, NULL, id, "");
}

static void end_with_cpus(struct sheet *sheet, const cpu_list *cpus)
{
	AUTO(free) char *list = cpus_spell(cpus);

	sheet_text(sheet, "cpus", NULL, list);
	sheet_end_record(sheet);
}

static void list_all(const struct topology *topology, struct sheet *sheet)
{
	sheet_begin_list(sheet, "nodes", true);
	vector_each (node, &topology->nodes) {
		sheet_begin_record(sheet, NULL);
		list_id(sheet, "node", node->id);
		sheet_number(sheet, "bytes", NULL, node->memory, "");
		end_with_cpus(sheet, &node->cpus);
	}
	sheet_end_list(sheet);

	sheet_begin_list(sheet, "caches", true);
	vector_each (cache, &topology->caches) {
		sheet_begin_record(sheet, NULL);
		sheet_text(sheet, "name", NULL, cache_name(cache));
		sheet_number(sheet, "bytes", NULL, cache->size, "");
		sheet_number(sheet, "line_bytes", NULL, cache->line_size, "");
		end_with_cpus(sheet, &cache->cpus);
	}
	sheet_end_list(sheet);

	sheet_begin_list(sheet, "cpus", true);
	vector_each (cpu, &topology->cpus) {
		sheet_begin_record(sheet, NULL);
		list_id(sheet, "cpu", cpu->id);
		list_id(sheet, "core", cpu->core);
		list_id(sheet, "socket", cpu->socket);
		list_id(sheet, "node", cpu->node);
		sheet_end_record(sheet);
	}
	sheet_end_list(sheet);
}

void topology_print(const struct topology *topology, struct sheet *sheet)
{
	if (sheet->output->format != FORMAT_TABLE) {
		list_all(topology, sheet);
		return;
	}
	vector_each (cpu, &topology->cpus) {
		if (cpu == topology->cpus.items || cpu->socket != cpu[-1].socket)
			draw_socket(topology, cpu->socket, sheet->output);
	}
}
