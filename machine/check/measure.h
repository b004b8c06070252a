// machine/check/measure.h: counts events and metric groups over one of the known loops, in this
// thread, which must be bound to the CPU.
#pragma once

#include "machine/check/loops.h"
#include "metrics/group.h"

struct loop_setup {
	enum loop_kind loop;
	struct loop_memory *memory;
	int cpu;
};

// For each round of the loop.
MUST_USE struct error *measure_event(const struct loop_setup *setup, const char *name, double *out);
// Sets each metric's value, or NAN. Fails if nothing can be counted. A system-wide group's metrics
// are divided by the rounds.
MUST_USE struct error *measure_group(const struct loop_setup *setup, const char *name,
				     const struct metric_group *group, double *values);
