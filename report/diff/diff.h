// report/diff/diff.h: what changed between the two sides of a profile, row by row.
#pragma once

#include "profile/histogram.h"
#include "report/diff/run_sets.h"

struct diff_row {
	struct row_key key;
	struct change change;
	uint32_t callers; // After diff_find_callers: those that the change came through, or 0.
};

struct diff {
	const struct view *view;
	const struct run_sets *run_sets;
	const struct sort_order *order;
	bool by_children;
	struct experiment experiment;
	// For each of the profile's runs, its index among those that count; or NO_ID.
	uint32_t *columns;
	struct change total;
	bool total_is_from_kernel; // The samples, and so the rows, leave out some of the CPU time.
	VECTOR(struct diff_row) rows; // Largest change first.
};

// Borrows its arguments. With `by_children`, a row's cost includes all that it calls.
void diff_init(struct diff *diff, const struct view *view, const struct run_sets *run_sets,
	       const struct sort_order *order, bool by_children);
void diff_deinit(struct diff *diff);

const char *diff_event_name(const struct diff *diff);
const char *diff_unit(const struct diff *diff);
// For people. Programs get verdict_name, which is the same for every event.
const char *diff_verdict_word(const struct diff *diff, enum verdict verdict);

static inline bool change_is_confirmed(const struct change *change)
{
	return change->verdict >= VERDICT_SLOWER;
}
