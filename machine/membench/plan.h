// machine/membench/plan.h: the CPUs and sizes that suit this machine.
#pragma once

#include "machine/membench/kernels.h"
#include "machine/topology.h"

enum membench_part {
	PART_BANDWIDTH,
	PART_LATENCY,
	PART_LOADED,
	PART_NODES,
	PART_COUNT,
};

// What the user asked for. All zeros gives the defaults.
struct membench_settings {
	bool parts[PART_COUNT]; // None means all.
	const char *cpus, *vector;
	uint64_t size, duration;
};

struct membench_plan {
	struct topology topology;
	const struct kernel_set *kernels;
	cpu_list cpus; // The first one chases pointers.
	size_t chosen_size; // By the user, or 0.
	size_t array_size, chain_size, line_size;
	bool arrays_reach_memory, chain_reaches_memory; // They are well beyond the caches.
	uint64_t duration; // Roughly, of each part.
};

// `out` must be all zeros.
MUST_USE struct error *membench_plan_make(const struct membench_settings *settings,
					  struct membench_plan *out);
void membench_plan_deinit(struct membench_plan *plan);

// The size of an array or a chain, for threads on some of the plan's CPUs.
size_t membench_size(const struct membench_plan *plan, const cpu_list *cpus);
bool is_data_cache_of(const struct topology_cache *cache, int cpu);
