#include "stat/aggregation.h"

#include <sys/param.h>

#include "base/file.h"
#include "os/procfs.h"
#include "os/sysfs.h"

// A machine that has no dies, or names no sockets, says -1 or nothing.
static int topology_id(int cpu, const char *name)
{
	AUTO(free) char *path = sysfs_path("devices/system/cpu/cpu%d/topology/%s", cpu, name);
	long id = file_read_number(path, 0);

	return MAX(id, 0);
}

static struct aggregate_key key_of(enum aggregation_mode mode, pid_t task, int cpu)
{
	switch (mode) {
	case AGGREGATE_BY_CPU:
		return (struct aggregate_key){ -1, -1, cpu };
	case AGGREGATE_BY_CORE:
		return (struct aggregate_key){ topology_id(cpu, "physical_package_id"),
					       topology_id(cpu, "die_id"),
					       topology_id(cpu, "core_id") };
	case AGGREGATE_BY_SOCKET:
		return (struct aggregate_key){ topology_id(cpu, "physical_package_id"), -1, -1 };
	case AGGREGATE_BY_THREAD:
		return (struct aggregate_key){ -1, -1, task };
	default:
		return (struct aggregate_key){ -1, -1, -1 };
	}
}

static char *thread_label(pid_t task)
{
	if (task < 0)
		return mem_strdup("system");

	AUTO(free) char *name = procfs_read_name(task, task);

	return mem_printf("%s-%d", name ?: "", task);
}

static char *label_of(enum aggregation_mode mode, struct aggregate_key key)
{
	switch (mode) {
	case AGGREGATE_BY_CPU:
		return mem_printf("CPU%d", key.unit);
	case AGGREGATE_BY_CORE:
		return mem_printf("S%d-D%d-C%d", key.socket, key.die, key.unit);
	case AGGREGATE_BY_SOCKET:
		return mem_printf("S%d", key.socket);
	case AGGREGATE_BY_THREAD:
		return thread_label(key.unit);
	default:
		return mem_strdup("");
	}
}

static uint32_t add_aggregate(struct aggregation *aggregation, struct aggregate_key key)
{
	struct aggregate *aggregate = intern_item(&aggregation->all, key);

	if (!aggregate->label)
		aggregate->label = label_of(aggregation->aggregation_mode, key);
	return aggregate - aggregation->all.items;
}

uint32_t aggregation_locate(struct aggregation *aggregation, pid_t task, int cpu)
{
	return add_aggregate(aggregation, key_of(aggregation->aggregation_mode, task, cpu));
}

static int compare_keys(const void *left, const void *right)
{
	const struct aggregate_key *a = left, *b = right;

	if (a->socket != b->socket)
		return COMPARE(a->socket, b->socket);
	return COMPARE(a->die, b->die) ?: COMPARE(a->unit, b->unit);
}

void aggregation_add_cpus(struct aggregation *aggregation, const cpu_list *cpus)
{
	SCOPED(vector_free) VECTOR(struct aggregate_key) keys = { 0 };

	if (aggregation->aggregation_mode == AGGREGATE_BY_THREAD)
		return;
	vector_each (cpu, cpus)
		vector_push(&keys, key_of(aggregation->aggregation_mode, -1, *cpu));
	vector_sort(&keys, compare_keys);
	vector_each (key, &keys)
		add_aggregate(aggregation, *key);
}

void aggregation_deinit(struct aggregation *aggregation)
{
	vector_each (aggregate, &aggregation->all)
		free(aggregate->label);
	intern_free(&aggregation->all);
}
