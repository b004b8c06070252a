#include "stat/system/monitor.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"

struct error *monitor_add_input(struct monitor *monitor, const char *name,
				struct gauge_traits traits)
{
	AUTO(free) char *line = mem_printf("%s = gauge", name);

	TRY(formula_set_add(&monitor->formulas, "event", line));
	monitor->traits[monitor->formulas.inputs.count - 1] = traits;
	return NULL;
}

size_t monitor_find_input(const struct monitor *monitor, const char *name)
{
	const struct formula_set *formulas = &monitor->formulas;

	vector_each (input, &formulas->inputs) {
		if (strcasecmp(formulas->names.items[input->slot], name) == 0)
			return input - formulas->inputs.items;
	}
	return formulas->inputs.count;
}

struct error *monitor_init(const char *name, const struct metric_file *file, const cpu_list *cpus,
			   struct monitor *out)
{
	SCOPED(vector_free) cpu_list online = { 0 };
	AUTO(free) char *derivations = mem_copy(file->derivations.items, file->derivations.count);

	out->name = name;
	out->file = file;
	out->cores.aggregation_mode = AGGREGATE_BY_CORE;
	TRY(cpus_online(&online));
	aggregation_add_cpus(&out->cores, &online);
	vector_each (cpu, &online) {
		if (cpus_allow(cpus, *cpu))
			vector_push(&out->cpus, *cpu);
	}
	out->has_all_cpus = out->cpus.count == online.count;
	vector_each (line, &file->gauges)
		TRY(monitor_add_input(out, line->name, line->traits));
	return formula_set_parse(derivations, &out->formulas);
}

void monitor_deinit(struct monitor *monitor)
{
	monitor_drop_sensors(monitor, 0);
	vector_free(&monitor->sensors);
	vector_each (part, &monitor->parts)
		free(part->name);
	vector_free(&monitor->parts);
	names_free(&monitor->gaps);
	aggregation_deinit(&monitor->cores);
	vector_free(&monitor->cpus);
	formula_set_deinit(&monitor->formulas);
}

struct scope monitor_part(struct monitor *monitor, int socket, const char *name)
{
	vector_each (part, &monitor->parts) {
		if (part->socket == socket && strcmp(part->name, name) == 0)
			return (struct scope){ socket, part - monitor->parts.items };
	}
	vector_push(&monitor->parts, (struct part){ .socket = socket, .name = mem_strdup(name) });
	return (struct scope){ socket, monitor->parts.count - 1 };
}

static struct aggregate_key core_of(struct monitor *monitor, int cpu)
{
	uint32_t index = aggregation_locate(&monitor->cores, -1, cpu);

	return monitor->cores.all.items[index].key;
}

struct scope monitor_core(struct monitor *monitor, int cpu)
{
	struct aggregate_key core = core_of(monitor, cpu);
	AUTO(free)
	char *name = monitor->parts_are_cpus ? mem_printf("CPU%d", cpu)
					     : mem_printf("D%d-C%d", core.die, core.unit);

	return monitor_part(monitor, core.socket, name);
}

int monitor_socket(struct monitor *monitor, int cpu)
{
	return core_of(monitor, cpu).socket;
}

bool monitor_has_socket(const struct monitor *monitor, int socket)
{
	vector_each (core, &monitor->cores.all) {
		if (core->key.socket == socket)
			return true;
	}
	return false;
}

void monitor_add_sensor(struct monitor *monitor, size_t input, struct scope scope,
			struct sensor sensor)
{
	vector_push(&monitor->sensors,
		    (struct monitor_sensor){ .sensor = sensor, .scope = scope, .input = input });
}

void monitor_drop_sensors(struct monitor *monitor, size_t first)
{
	while (monitor->sensors.count > first)
		sensor_deinit(&monitor->sensors.items[--monitor->sensors.count].sensor);
}

void monitor_poll(struct monitor *monitor)
{
	vector_each (entry, &monitor->sensors) {
		if (entry->sensor.range)
			sensor_poll(&entry->sensor);
	}
}

void monitor_start(struct monitor *monitor)
{
	vector_each (entry, &monitor->sensors)
		sensor_take(&entry->sensor, 0);
}

// A vital gauge that has never moved hides its PMU instance, or else becomes unknown. A failed
// reading does not show that the instance is unused, so it hides nothing.
static void note_activity(struct monitor *monitor, struct monitor_sensor *entry)
{
	if (monitor->traits[entry->input].granularity == GRANULARITY_PMU_INSTANCE &&
	    entry->scope.part != NO_PART) {
		struct part *part = &monitor->parts.items[entry->scope.part];

		part->has_moved |= entry->has_moved;
		part->is_hidden = !part->has_moved && !isnan(entry->value);
	} else if (!entry->has_moved) {
		entry->value = NAN;
	}
}

void monitor_read(struct monitor *monitor, uint64_t elapsed)
{
	monitor->elapsed = elapsed;
	vector_each (entry, &monitor->sensors) {
		entry->value = sensor_take(&entry->sensor, elapsed);
		entry->has_moved |= entry->value > 0;
		if (monitor->traits[entry->input].is_vital)
			note_activity(monitor, entry);
	}
}

static bool counts_towards(const struct monitor *monitor, struct scope inner, struct scope outer)
{
	if (inner.part != NO_PART && monitor->parts.items[inner.part].is_hidden)
		return false;
	if (outer.part != NO_PART)
		return inner.part == outer.part;
	return outer.socket == ANY_SOCKET || inner.socket == outer.socket;
}

struct pool {
	double sum, max;
	unsigned count;
};

static void pool_add(struct pool *pool, double value)
{
	pool->sum += value;
	pool->max = pool->count ? fmax(pool->max, value) : value;
	pool->count++;
}

static double pool_value(struct pool pool, enum gauge_pooling pooling)
{
	if (!pool.count || isnan(pool.sum))
		return NAN;
	if (pooling == POOL_MEAN)
		return pool.sum / pool.count;
	return pooling == POOL_MAX ? pool.max : pool.sum;
}

void monitor_evaluate(const struct monitor *monitor, struct scope scope, double *values,
		      bool *applies)
{
	const struct formula_set *formulas = &monitor->formulas;
	struct pool pools[MAX_FORMULA_NAMES] = { 0 };
	double inputs[MAX_FORMULA_NAMES] = { 0 };
	bool has_input[MAX_FORMULA_NAMES] = { 0 };

	vector_each (entry, &monitor->sensors) {
		if (counts_towards(monitor, entry->scope, scope))
			pool_add(&pools[entry->input], entry->value);
	}
	for (size_t i = 0; i < formulas->inputs.count; i++) {
		inputs[i] = pool_value(pools[i], monitor->traits[i].pooling);
		has_input[i] = pools[i].count;
	}
	formula_set_evaluate(formulas, inputs, (double)monitor->elapsed / NS_PER_SECOND, values);
	for (size_t i = 0; i < formulas->metrics.count; i++)
		applies[i] = formula_set_can_derive(formulas, i, has_input, true);
}
