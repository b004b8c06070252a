// report/table/columns.h: the rows of one table, which has a column for each event of a group.
// An event that is in no group is a group of one.
#pragma once

#include "report/table/print.h"

struct shared_row {
	struct row_key key;
};

struct columns {
	VECTOR(uint32_t) events; // The leader first.
	VECTOR(struct histogram) histograms; // One for each of them.
	INTERN(struct shared_row) rows; // In the leader's order, then those that it lacks.
	VECTOR(const struct row *) cells;
};

// The event in whose table this one has its column: its leader if that is shown, or else itself.
uint32_t columns_leader(const struct view *view, uint32_t event);

// Takes the rows that reach the percent limit in any of the events.
void columns_init(struct columns *columns, const struct view *view, uint32_t leader,
		  const struct report_options *options);
void columns_deinit(struct columns *columns);

// Has no weight where the event has no such row.
const struct row *columns_cell(const struct columns *columns, size_t row, size_t column);
// Replaces the contents of *out with the row's tree in the leader.
void columns_build_tree(struct columns *columns, size_t row, const struct tree_options *options,
			call_tree *out);
