// report/table/group_rows.h: the rows of one table, which has a column for each event of a group.
// An event that is in no group is a group of one.
#pragma once

#include "report/table/print.h"

struct group_rows {
	VECTOR(uint32_t) events; // The leader first.
	VECTOR(struct histogram) histograms; // One for each of them.
	size_t count; // Of rows: the leader's in its order, then those that only members have.
	VECTOR(const struct row *) cells; // By row and then event. A lone event needs none.
};

// The event in whose table this one has its column: its leader if that is shown, or else itself.
uint32_t group_leader_of(const struct view *view, uint32_t event);

// Takes the rows that reach the percent limit in any of the events.
void group_rows_init(struct group_rows *group, const struct view *view, uint32_t leader,
		     bool with_members, const struct report_options *options);
void group_rows_deinit(struct group_rows *group);

// Has no weight where the event has no such row.
const struct row *group_rows_cell(const struct group_rows *group, size_t row, size_t column);
struct row_key group_rows_key(const struct group_rows *group, size_t row);
// Replaces the contents of *out with the row's tree in the leader.
void group_rows_build_tree(struct group_rows *group, size_t row, const struct tree_options *options,
			   call_tree *out);
