// machine/membench/print.h: the results of the memory benchmarks, in any format.
#pragma once

#include "base/output.h"
#include "machine/membench/latency.h"
#include "machine/membench/loaded.h"
#include "machine/membench/nodes.h"
#include "machine/membench/stream.h"

struct membench_results {
	bool has[PART_COUNT];
	struct bandwidth bandwidths[STORES_COUNT][KERNEL_COUNT];
	struct latency_curve curve;
	struct loaded_point loaded[LOAD_STEPS];
	node_matrix nodes;
};

void membench_print(const struct membench_plan *plan, const struct membench_results *results,
		    const struct output *output);
