// report/tui/tree_rows.h: a table's rows, with the branches that the user has opened beneath them.
//
// Entries are known by a hash of their names, so what is open outlasts the view.
#pragma once

#include "report/table/wait_columns.h"
#include "report/tui/narrow_view.h"

struct toggle {
	uint64_t key; // An entry's id.
	bool is_flipped;
};

// What the user has chosen to see.
struct view_state {
	uint32_t event;
	enum tree_direction direction;
	bool of_wakers; // Trees show who ended the waits, if the event has any.
	bool by_children;
	struct view_zoom zoom;
	char search[128];
	INTERN(struct toggle) toggles; // Between open and closed.
};

struct entry {
	uint64_t id;
	const struct row *row;
	const struct frame *frame; // NULL for a row that is not one function's.
	struct weight weight; // A branch's.
	uint32_t depth, indent; // 0 for a row.
	bool can_open, is_open, has_siblings;
};

// All zeros is empty. It must not move once it is filled.
struct tree_rows {
	struct view view; // From narrow_view_init.
	struct histogram histogram;
	VECTOR(const struct frame *) group_frames;
	VECTOR(struct entry) entries;
	struct wait_lengths *wait_lengths; // By row, if single waits are known.
	bool has_stacks, has_waits;
};

void view_state_toggle(struct view_state *view_state, uint64_t id);
void view_state_deinit(struct view_state *view_state);

// Sums the samples anew. Borrows the view and the options.
void tree_rows_sum(struct tree_rows *tree_rows, const struct view *view,
		   const struct report_options *options, const struct view_state *view_state);
// Enough after a change of the search, the direction or what is open.
void tree_rows_list(struct tree_rows *tree_rows, const struct report_options *options,
		    const struct view_state *view_state);
void tree_rows_deinit(struct tree_rows *tree_rows);

bool tree_rows_show_wakers(const struct tree_rows *tree_rows, const struct view_state *view_state);
const struct profile_thread *tree_rows_busiest_thread(struct tree_rows *tree_rows,
						      const struct row *row);
