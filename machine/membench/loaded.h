// machine/membench/loaded.h: the latency of one CPU while the others read memory at a set rate.
#pragma once

#include "base/diagnostics.h"
#include "machine/membench/plan.h"

enum {
	LOAD_STEPS = 6, // From no load to the most, in equal steps.
};

struct loaded_point {
	double mb_per_second; // The rate that the other CPUs reached.
	double ns;
};

// The plan must have two CPUs or more.
MUST_USE struct error *loaded_measure(const struct membench_plan *plan,
				      const struct diagnostics *diagnostics,
				      struct loaded_point out[LOAD_STEPS]);
