// report/table/overhead.h: what print.c and overhead.c share. Others use print.h.
#pragma once

#include "report/table/metrics.h"
#include "report/table/wait_columns.h"

struct overhead {
	struct printer printer;
	const struct view *view;
	const struct report_options *options;
	struct formula_set formulas;
	VECTOR(uint32_t) leaders; // The events that have tables.

	// Every table has all these columns, as CSV has only one header.
	VECTOR(uint32_t) members; // The events that are not leaders.
	bool has_wait_columns, has_heap_columns;

	// The current table.
	const struct profile_event *event;
	struct group_rows group;
	struct table_metrics metrics;
	struct weight whole;
	struct wait_lengths *wait_lengths; // By row, if the table is of waits.
	call_tree tree;
};

// Begins the current table and adds its columns. `share_title` heads the leader's share, for
// people.
void overhead_begin_table(struct overhead *report, const char *share_title);
// In CSV and JSON, the row's call tree is added too.
void overhead_add_row(struct overhead *report, size_t row);
// Replaces the tree with that of the threads that ended the row's waits. False if there is none.
bool overhead_build_waker_tree(struct overhead *report, size_t row);
