#include "machine/membench/plan.h"

#include "base/clock.h"
#include "base/units.h"

#define MIB (UINT64_C(1) << 20)
#define MIN_DEFAULT_SIZE (256 * MIB) // A virtual machine may not be told of all its caches.
#define MAX_SIZE (MIB << 16) // The lines of a chain have 32-bit numbers.
#define DEFAULT_DURATION (1500 * NS_PER_MS)

enum {
	CACHE_MULTIPLE = 4,
	MIN_SHARE = 64 << 10,
	USUAL_LINE = 64,
};

bool is_data_cache_of(const struct topology_cache *cache, int cpu)
{
	return !cache->is_for_instructions && cache->size && cache_serves(cache, cpu);
}

// STREAM's rule. Every level counts, since the last need not hold copies of the others.
static uint64_t size_beyond_caches(const struct topology *topology, const cpu_list *cpus)
{
	uint64_t total = 0;

	vector_each (cache, &topology->caches) {
		vector_each (cpu, cpus) {
			if (is_data_cache_of(cache, *cpu)) {
				total += cache->size;
				break;
			}
		}
	}
	return CACHE_MULTIPLE * total;
}

static uint64_t default_size(const struct topology *topology, const cpu_list *cpus)
{
	uint64_t size = size_beyond_caches(topology, cpus);

	return size < MIN_DEFAULT_SIZE ? MIN_DEFAULT_SIZE : size + -size % MIB;
}

size_t membench_size(const struct membench_plan *plan, const cpu_list *cpus)
{
	return plan->chosen_size ? plan->chosen_size : default_size(&plan->topology, cpus);
}

static bool reaches_memory(const struct membench_plan *plan, const cpu_list *cpus)
{
	uint64_t needed = size_beyond_caches(&plan->topology, cpus);

	return membench_size(plan, cpus) >= (needed ? needed : MIN_DEFAULT_SIZE);
}

static size_t line_size_of(const struct topology *topology)
{
	vector_each (cache, &topology->caches) {
		if (cache->line_size == 2 * USUAL_LINE || cache->line_size == 4 * USUAL_LINE)
			return cache->line_size;
	}
	return USUAL_LINE;
}

static int compare_cpus(const void *a, const void *b)
{
	return COMPARE(*(const int *)a, *(const int *)b);
}

// By default one CPU of each core, since SMT siblings share their bandwidth to memory.
static struct error *choose_cpus(const char *wanted, struct membench_plan *plan)
{
	SCOPED(vector_free) cpu_list usable = { 0 };
	int last_core = -1;

	cpus_own(&usable);
	if (wanted) {
		TRY(cpus_parse(wanted, &plan->cpus));
		vector_each (cpu, &plan->cpus) {
			if (!cpus_allow(&usable, *cpu))
				return error_usage("CPU %d is absent, or outside this process's "
						   "affinity; see `hwprof machine`",
						   *cpu);
		}
		return NULL;
	}
	vector_each (cpu, &plan->topology.cpus) {
		if (cpus_allow(&usable, cpu->id) && (cpu->core < 0 || cpu->core != last_core)) {
			vector_push(&plan->cpus, cpu->id);
			last_core = cpu->core;
		}
	}
	vector_sort(&plan->cpus, compare_cpus);
	return plan->cpus.count ? NULL : error_new("hwloc lists no usable CPU; name some with -C");
}

static struct error *choose_sizes(uint64_t wanted, struct membench_plan *plan)
{
	const cpu_list chaser = { .items = plan->cpus.items, .count = 1 };
	uint64_t least = MIN_SHARE * plan->cpus.count;

	if (wanted && (wanted < least || wanted > MAX_SIZE))
		return error_usage("--size must be from %s to %s", units_size(least).text,
				   units_size(MAX_SIZE).text);
	plan->chosen_size = wanted;
	plan->array_size = membench_size(plan, &plan->cpus);
	plan->chain_size = membench_size(plan, &chaser);
	plan->arrays_reach_memory = reaches_memory(plan, &plan->cpus);
	plan->chain_reaches_memory = reaches_memory(plan, &chaser);
	plan->line_size = line_size_of(&plan->topology);
	return NULL;
}

struct error *membench_plan_make(const struct membench_settings *settings,
				 struct membench_plan *out)
{
	out->duration = settings->duration ? settings->duration : DEFAULT_DURATION;
	TRY(kernels_choose(settings->vector, &out->kernels));
	TRY(topology_load(&out->topology));
	TRY(choose_cpus(settings->cpus, out));
	return choose_sizes(settings->size, out);
}

void membench_plan_deinit(struct membench_plan *plan)
{
	topology_deinit(&plan->topology);
	vector_free(&plan->cpus);
}
