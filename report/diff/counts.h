// report/diff/counts.h: what changed between two sets of counts that `stat --save` kept.
#pragma once

#include "base/output.h"
#include "report/diff/run_sets.h"

struct count_change {
	const char *name, *unit;
	bool is_metric; // More of it may be better or worse.
	bool is_known; // In every run. If not, there is no `change`.
	struct change change;
};

struct count_diff {
	const struct run_sets *run_sets;
	VECTOR(struct count_change) rows; // The elapsed time, then the counts in their order.
};

// Borrows the run sets. `only` names the one row to compare, or is NULL. `out` must be all zeros.
MUST_USE struct error *count_diff_make(const struct run_sets *run_sets, const char *only,
				       struct count_diff *out);
void count_diff_deinit(struct count_diff *diff);

// Finds the first cost that rose by more than this percentage of itself, or sets *out to NULL.
// Fails if the runs could not show one.
MUST_USE struct error *count_diff_find_regression(const struct count_diff *diff, double percent,
						  const struct count_change **out);

// Leaves out the rows that changed by less than `percent_limit` of themselves.
void count_diff_print(const struct count_diff *diff, double percent_limit,
		      const struct output *output);
