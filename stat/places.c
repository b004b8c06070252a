#include "stat/places.h"

#include <sys/param.h>

#include "base/file.h"
#include "os/process.h"
#include "os/sysfs.h"

// A machine that has no dies, or names no sockets, says -1 or nothing.
static int topology_id(int cpu, const char *name)
{
	AUTO(free) char *path = sysfs_path("devices/system/cpu/cpu%d/topology/%s", cpu, name);
	long id = file_read_number(path, 0);

	return MAX(id, 0);
}

static struct place_key key_of(enum division division, pid_t task, int cpu)
{
	switch (division) {
	case DIVIDE_BY_CPU:
		return (struct place_key){ -1, -1, cpu };
	case DIVIDE_BY_CORE:
		return (struct place_key){ topology_id(cpu, "physical_package_id"),
					   topology_id(cpu, "die_id"),
					   topology_id(cpu, "core_id") };
	case DIVIDE_BY_SOCKET:
		return (struct place_key){ topology_id(cpu, "physical_package_id"), -1, -1 };
	case DIVIDE_BY_THREAD:
		return (struct place_key){ -1, -1, task };
	default:
		return (struct place_key){ -1, -1, -1 };
	}
}

static char *thread_label(pid_t task)
{
	if (task < 0)
		return mem_strdup("system");

	AUTO(free) char *name = process_read_name(task, task);

	return mem_printf("%s-%d", name ?: "", task);
}

static char *label_of(enum division division, struct place_key key)
{
	switch (division) {
	case DIVIDE_BY_CPU:
		return mem_printf("CPU%d", key.unit);
	case DIVIDE_BY_CORE:
		return mem_printf("S%d-D%d-C%d", key.socket, key.die, key.unit);
	case DIVIDE_BY_SOCKET:
		return mem_printf("S%d", key.socket);
	case DIVIDE_BY_THREAD:
		return thread_label(key.unit);
	default:
		return mem_strdup("");
	}
}

static uint32_t add_place(struct places *places, struct place_key key)
{
	struct count_place *place = intern_item(&places->all, key);

	if (!place->label)
		place->label = label_of(places->division, key);
	return place - places->all.items;
}

uint32_t places_locate(struct places *places, pid_t task, int cpu)
{
	return add_place(places, key_of(places->division, task, cpu));
}

static int compare_keys(const void *left, const void *right)
{
	const struct place_key *a = left, *b = right;

	if (a->socket != b->socket)
		return COMPARE(a->socket, b->socket);
	return COMPARE(a->die, b->die) ?: COMPARE(a->unit, b->unit);
}

void places_add_cpus(struct places *places, const cpu_list *cpus)
{
	SCOPED(vector_free) VECTOR(struct place_key) keys = { 0 };

	if (places->division == DIVIDE_BY_THREAD)
		return;
	vector_each (cpu, cpus)
		vector_push(&keys, key_of(places->division, -1, *cpu));
	vector_sort(&keys, compare_keys);
	vector_each (key, &keys)
		add_place(places, *key);
}

void places_deinit(struct places *places)
{
	vector_each (place, &places->all)
		free(place->label);
	intern_free(&places->all);
}
