// report/diff/diff.h: what changed between the two sides of a profile, row by row.
#pragma once

#include "report/diff/sides.h"
#include "report/table/keys.h"

struct diff_row {
	struct {
		uint32_t texts[MAX_SORT_KEYS];
	} key;
	struct change change;
};

struct diff {
	const struct view *view;
	const struct sides *sides;
	const struct sort_order *order;
	bool can_confirm;
	struct change total;
	VECTOR(struct diff_row) rows; // Largest change first.
};

// Borrows its arguments. With `by_children`, a row's cost includes all that it calls.
void diff_init(struct diff *diff, const struct view *view, const struct sides *sides,
	       const struct sort_order *order, bool by_children);
void diff_deinit(struct diff *diff);

const char *diff_event_name(const struct diff *diff);
const char *diff_unit(const struct diff *diff);
// Whether it is slower, and by more than this percentage of the earlier total.
bool diff_exceeds(const struct diff *diff, const struct change *change, double percent);
