// metrics/gauge.h: a `gauge` line of a system-wide group, which names an input of its formulas and
// says where to read it. docs/reference/system.md has the syntax.
#pragma once

#include "base/error.h"
#include "base/vector.h"

// The smallest part of the machine for which a gauge has a figure of its own.
enum gauge_granularity {
	GRANULARITY_SOCKET,
	GRANULARITY_CORE,
	GRANULARITY_PMU_INSTANCE, // A channel or a link: each PMU, or each event of a series.
};

// How the readings of several parts are combined.
enum gauge_pooling {
	POOL_SUM,
	POOL_MEAN,
	POOL_MAX,
};

struct gauge_traits {
	enum gauge_granularity granularity;
	enum gauge_pooling pooling;
	bool is_vital; // It cannot stay 0 on working hardware.
};

struct gauge_source {
	char *spelling; // An event, or INTERFACE:NAME.
	int position; // In a series, or -1.
};

typedef VECTOR(struct gauge_source) gauge_choice; // Sources that add up.

struct gauge_line {
	char *name;
	struct gauge_traits traits;
	VECTOR(gauge_choice) choices; // The best first.
};

// Takes what follows the keyword. `out` must be all zeros, and needs gauge_line_deinit in any case.
MUST_USE struct error *gauge_line_parse(const char *text, struct gauge_line *out);
void gauge_line_deinit(struct gauge_line *line);
