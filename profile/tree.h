// profile/tree.h: the call tree of one row. Only the branches that are shown are computed.
#pragma once

#include "profile/histogram.h"

enum tree_direction {
	TREE_NONE,
	TREE_UP, // From the row to its callers.
	TREE_DOWN, // From the root to the row's own samples or, by children, from the row on.
};

struct tree_options {
	enum tree_direction direction;
	double percent_limit; // Smaller branches are left out.
	bool limit_is_of_row; // Rather than of the event.
	uint64_t max_depth;
	bool of_wakers; // It leads up from the threads that ended the row's waits.
	bool by_children; // It divides all that passes through the row, not only its own samples.
};

struct branch {
	const struct frame *frame;
	struct weight weight;
	uint32_t depth; // From 1.
	bool is_first, is_last; // Among its siblings.
};

// In the order of printing: each branch, then those beneath it, largest first.
typedef VECTOR(struct branch) call_tree;

// Replaces the contents of *out.
void tree_build(struct histogram *histogram, const struct row *row,
		const struct tree_options *options, call_tree *out);
