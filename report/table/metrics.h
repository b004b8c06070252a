// report/table/metrics.h: the metrics of each row, from the formulas that `record -M` stored.
#pragma once

#include "metrics/formula_set.h"
#include "report/table/group_rows.h"

// With fewer samples, a count's sampling error is more than a fifth of the count.
#define FEWEST_METRIC_SAMPLES 25

// A column of the table that supplies an input of the formulas.
struct metric_source {
	size_t input, column;
	bool is_sampled; // Rather than read at each of its leader's samples.
};

// A table has the metrics whose events are all among its columns, and that need no elapsed time.
struct table_metrics {
	const struct formula_set *formulas;
	const struct group_rows *group;
	VECTOR(struct metric_source) sources;
	VECTOR(size_t) shown; // Indexes into the formulas' metrics.
};

struct row_metrics {
	double values[MAX_FORMULA_NAMES]; // For each of the formulas' metrics; NAN if withheld.
	const char *verdict; // Or NULL.
};

// Leaves `out` empty if there are none, and if it fails.
MUST_USE struct error *profile_formulas(const struct profile *profile, struct formula_set *out);

// Borrows the formulas and the group.
void table_metrics_init(struct table_metrics *metrics, const struct formula_set *formulas,
			const struct group_rows *group);
void table_metrics_deinit(struct table_metrics *metrics);
// Counts only the row's own samples, not those of what it calls.
void table_metrics_of_row(const struct table_metrics *metrics, size_t row, struct row_metrics *out);
