// profile/subtotals.h: the weight beneath each node of a view, for some of its samples. The work
// is in proportion to the nodes that those samples reach, not to the whole tree.
#pragma once

#include "profile/view.h"

struct subtotal {
	struct weight weight;
	uint32_t first_child; // Among the nodes reached; ROOT_NODE ends a list.
	uint32_t next_sibling : 31, reached : 1;
};

struct subtotals {
	const struct view *view;
	struct subtotal *nodes;
	VECTOR(uint32_t) reached; // Without ROOT_NODE. Each comes after its parent.
};

void subtotals_init(struct subtotals *subtotals, const struct view *view);
void subtotals_deinit(struct subtotals *subtotals);

// Clear, add each sample at its innermost node, then sum up once.
void subtotals_clear(struct subtotals *subtotals);
void subtotals_add(struct subtotals *subtotals, uint32_t node, struct weight weight);
void subtotals_sum_up(struct subtotals *subtotals);
