// machine/membench/nodes.h: bandwidth and latency from each node's CPUs to each node's memory.
#pragma once

#include "base/diagnostics.h"
#include "machine/membench/plan.h"

struct node_pair {
	int cpu_node, memory_node;
	double mb_per_second, ns; // NAN if the memory could not be allocated.
};

// Row by row: a row for each node with some of the plan's CPUs, a column for every node.
typedef VECTOR(struct node_pair) node_matrix;

MUST_USE struct error *nodes_measure(const struct membench_plan *plan,
				     const struct diagnostics *diagnostics, node_matrix *out);
