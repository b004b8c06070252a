// record/sources/perf/ring_layout.h: divides an allowance of locked memory among the CPUs' rings.
// It asks the kernel nothing.
#pragma once

#include "base/guard.h"

enum {
	USUAL_RING = 512 << 10, // The smallest that takes whole stacks.
	SMALLEST_RING = 64 << 10,
};

// Of one CPU's rings. Each also takes a page for its header.
struct ring_sizes {
	size_t samples;
	size_t others; // That for processes and mappings, and any for context switches.
};

struct ring_request {
	size_t wanted, page;
	size_t online, usable; // CPUs: all, and those that the target may run on now.
	size_t ranks; // On this machine, each with a recorder. At least 1.
	bool has_switches;
	uint64_t allowance; // Bytes.
};

enum ring_coverage {
	RINGS_ON_ALL_CPUS,
	RINGS_ON_USABLE_CPUS, // Others get theirs when the target first runs there.
	RINGS_ON_BUSY_CPUS, // So do those.
};

struct ring_layout {
	enum ring_coverage coverage;
	struct ring_sizes first, later;
	size_t standby; // Of the small ring that tracks processes on every other CPU, or 0 for
			// none.
	size_t most_cpus; // That should have rings at once, unless they are all busy.
	uint64_t cost;
};

// The largest layout within the allowance. False if there is none.
MUST_USE bool ring_layout_plan(const struct ring_request *request, struct ring_layout *out);
