#include "events/generic.h"

#include <string.h>

#include "base/text.h"

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

static const struct generic_event {
	const char *name, *alias;
	uint32_t type;
	uint64_t config;
} generic_events[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS) },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES) },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES) },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES) },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK) },
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK) },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS) },
	{ "dummy", NULL, SOFTWARE(DUMMY) },
	{ "cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES) },
};

#define LOADS (1U << PERF_COUNT_HW_CACHE_OP_READ)
#define STORES (1U << PERF_COUNT_HW_CACHE_OP_WRITE)
#define PREFETCHES (1U << PERF_COUNT_HW_CACHE_OP_PREFETCH)

static const struct cache {
	const char *name;
	unsigned operations;
} caches[] = {
	[PERF_COUNT_HW_CACHE_L1D] = { "L1-dcache", LOADS | STORES | PREFETCHES },
	[PERF_COUNT_HW_CACHE_L1I] = { "L1-icache", LOADS | PREFETCHES },
	[PERF_COUNT_HW_CACHE_LL] = { "LLC", LOADS | STORES | PREFETCHES },
	[PERF_COUNT_HW_CACHE_DTLB] = { "dTLB", LOADS | STORES | PREFETCHES },
	[PERF_COUNT_HW_CACHE_ITLB] = { "iTLB", LOADS },
	[PERF_COUNT_HW_CACHE_BPU] = { "branch", LOADS },
	[PERF_COUNT_HW_CACHE_NODE] = { "node", LOADS | STORES | PREFETCHES },
};

// In the order of the kernel's ids, with accesses before misses.
static const char *const outcomes[][PERF_COUNT_HW_CACHE_RESULT_MAX] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

static bool find_cache_event(const char *name, struct perf_event_attr *attr)
{
	for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		size_t length = strlen(caches[cache].name);

		if (strncasecmp(name, caches[cache].name, length) != 0 || name[length] != '-')
			continue;
		for (size_t i = 0; i < 2 * ARRAY_SIZE(outcomes); i++) {
			size_t operation = i / 2, result = i % 2;

			if ((caches[cache].operations & 1U << operation) &&
			    strcmp(name + length + 1, outcomes[operation][result]) == 0) {
				attr->type = PERF_TYPE_HW_CACHE;
				attr->config = cache | operation << 8 | result << 16;
				return true;
			}
		}
	}
	return false;
}

bool generic_find(const char *name, struct perf_event_attr *attr)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		const struct generic_event *event = &generic_events[i];

		if (strcmp(name, event->name) == 0 ||
		    (event->alias && strcmp(name, event->alias) == 0)) {
			attr->type = event->type;
			attr->config = event->config;
			return true;
		}
	}
	return find_cache_event(name, attr);
}

bool generic_find_raw(const char *name, struct perf_event_attr *attr)
{
	if (name[0] != 'r')
		return false;
	const char *digits = name + (text_starts_with(name, "r0x") ? 3 : 1);
	size_t count = strspn(digits, "0123456789abcdefABCDEF");

	if (!count || digits[count] || count > 2 * sizeof(attr->config))
		return false;
	attr->type = PERF_TYPE_RAW;
	attr->config = strtoull(digits, NULL, 16);
	return true;
}

void generic_names(name_list *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++)
		vector_push(out, mem_strdup(generic_events[i].name));
	for (const struct cache *cache = caches; cache < caches + ARRAY_SIZE(caches); cache++) {
		for (size_t i = 0; i < 2 * ARRAY_SIZE(outcomes); i++) {
			if (cache->operations & 1U << i / 2)
				vector_push(out, mem_printf("%s-%s", cache->name,
							    outcomes[i / 2][i % 2]));
		}
	}
}

const char *generic_other_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		if (strcmp(name, generic_events[i].name) == 0)
			return generic_events[i].alias;
	}
	return NULL;
}

void generic_pin(uint32_t pmu_type, struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_RAW)
		attr->type = pmu_type;
	else
		attr->config |= (uint64_t)pmu_type << PERF_PMU_TYPE_SHIFT;
}

const char *generic_name_of(const struct perf_event_attr *attr)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		if (generic_events[i].type == attr->type &&
		    generic_events[i].config == attr->config)
			return generic_events[i].name;
	}
	return NULL;
}
