// report/diff/counts.h: what changed between two sets of counts that `stat --save` kept.
#pragma once

#include "report/diff/change_print.h"

struct count_change {
	const char *name, *unit;
	bool is_metric; // More of it may be better or worse.
	bool is_amount; // It is called higher or lower, as a metric is, and not slower or faster.
	bool is_known; // In every run. If not, there is no `change`.
	struct change change;
};

typedef VECTOR(struct count_change) count_change_list;

struct count_diff {
	const struct run_sets *run_sets;
	count_change_list rows; // The elapsed time, then the counts in their order.
};

// Borrows the run sets. `only` names the one row to compare, or is NULL. `out` must be all zeros.
MUST_USE struct error *count_diff_make(const struct run_sets *run_sets, const char *only,
				       struct count_diff *out);
void count_diff_deinit(struct count_diff *diff);

// The layout's percent limit is of each row's own earlier value.
void count_diff_print(const struct count_diff *diff, const struct diff_layout *layout);
// Writes such rows as a table of their own. The first column has this title.
void count_changes_print(struct printer *printer, const char *key, const char *title,
			 const count_change_list *rows, double percent_limit);
