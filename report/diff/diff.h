// report/diff/diff.h: what changed between the two sides of a profile, row by row.
#pragma once

#include "profile/histogram.h"
#include "report/diff/run_sets.h"

struct diff_row {
	struct row_key key;
	struct change change;
};

struct diff {
	const struct view *view;
	const struct run_sets *run_sets;
	const struct sort_order *order;
	struct change total;
	VECTOR(struct diff_row) rows; // Largest change first.
};

// Borrows its arguments. With `by_children`, a row's cost includes all that it calls.
void diff_init(struct diff *diff, const struct view *view, const struct run_sets *run_sets,
	       const struct sort_order *order, bool by_children);
void diff_deinit(struct diff *diff);

const char *diff_event_name(const struct diff *diff);
const char *diff_unit(const struct diff *diff);

struct regression {
	const char *name; // NULL if there is none.
	double change;
};

// Finds the first row, or else the total, that is slower by more than this percentage of the
// earlier total. Fails if the runs could not show one.
MUST_USE struct error *diff_find_regression(const struct diff *diff, double percent,
					    struct regression *out);
