// report/tui/outline.h: a table's rows, with the branches that the user has opened beneath them.
//
// Entries are known by a hash of their names, so what is open outlasts the view.
#pragma once

#include "report/table/print.h"

struct toggle {
	uint64_t key; // An entry's id.
	bool is_flipped;
};

// What the user has chosen to see.
struct lens {
	uint32_t event;
	enum tree_direction direction;
	bool by_children;
	bool has_thread;
	uint32_t tid;
	char *object; // Or NULL.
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
struct outline {
	struct view view; // A shallow copy, with frames and cells of its own.
	struct histogram histogram;
	VECTOR(const struct frame *) place_frames;
	VECTOR(struct entry) entries;
	bool has_stacks;
};

void lens_toggle(struct lens *lens, uint64_t id);
void lens_deinit(struct lens *lens);

// Sums the samples anew. Borrows the view and the options.
void outline_sum(struct outline *outline, const struct view *view,
		 const struct report_options *options, const struct lens *lens);
// Enough after a change of the search, the direction or what is open.
void outline_list(struct outline *outline, const struct report_options *options,
		  const struct lens *lens);
void outline_deinit(struct outline *outline);

const struct profile_thread *outline_busiest_thread(struct outline *outline, const struct row *row);
