// machine/topology.h: sockets, nodes, cores and caches, copied out of hwloc.
#pragma once

#include "base/error.h"
#include "os/cpus.h"

struct topology_cpu {
	int id; // The kernel's number, as are a socket's and a node's.
	int socket, core, node; // -1 if unknown. Cores are numbered across the machine.
};

struct topology_node {
	int id;
	uint64_t memory;
	cpu_list cpus; // The nearest, for a node that has only memory.
};

struct topology_cache {
	unsigned level;
	bool is_for_instructions;
	uint64_t size;
	unsigned line_size;
	cpu_list cpus;
};

struct topology {
	char *architecture; // "" if unknown.
	unsigned sockets, cores;
	uint64_t memory;
	VECTOR(struct topology_cpu) cpus; // By socket, then by core.
	VECTOR(struct topology_node) nodes;
	VECTOR(struct topology_cache) caches; // Every one, by level.
};

// `out` must be all zeros. It includes the CPUs and nodes that this process may not use.
MUST_USE struct error *topology_load(struct topology *out);
void topology_deinit(struct topology *topology);

const char *cache_name(const struct topology_cache *cache); // "L1d"
bool cache_serves(const struct topology_cache *cache, int cpu);
