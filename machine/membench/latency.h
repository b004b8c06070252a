// machine/membench/latency.h: the latency of an idle machine, by the size of the working set.
#pragma once

#include "base/diagnostics.h"
#include "machine/membench/plan.h"

struct latency_point {
	uint64_t size;
	double ns;
};

struct latency_level {
	const char *name;
	uint64_t size; // 0 for memory.
	struct latency_point typical; // Well inside the level, and well beyond the one before.
};

struct latency_curve {
	VECTOR(struct latency_point) points; // Two for each doubling.
	VECTOR(struct latency_level) levels; // Those that the points reach.
	double huge_page_percent;
};

MUST_USE struct error *latency_measure(const struct membench_plan *plan,
				       const struct diagnostics *diagnostics,
				       struct latency_curve *out);
// Warns of a cache that seems no faster than what lies behind it.
void latency_check_levels(const struct latency_curve *curve, const struct diagnostics *diagnostics);
void latency_curve_deinit(struct latency_curve *curve);
