// profile/histogram.h: sums one event's samples into rows, by sort keys.
//
// The keys that depend on a sample's thread, CPU or wait give its *context*. Those that depend on a
// frame sort the frames into *frame groups*. A row is one frame group in one context.
#pragma once

#include "profile/keys.h"
#include "profile/subtotals.h"

// A context or a frame group.
struct key_group {
	struct {
		uint32_t texts[MAX_SORT_KEYS]; // 0 for the keys of the other kind.
	} key;
	VECTOR(uint32_t) members; // A context's buckets, or a frame group's outermost nodes.
};

struct row {
	struct {
		uint32_t context, frame_group;
	} key;
	struct weight own;
	struct weight total; // Of the samples with this group anywhere in their stack.
	VECTOR(uint32_t) buckets; // Those whose innermost frame is in the group.
};

// A row's text for each sort key, by which it is found again in another histogram.
struct row_key {
	uint32_t texts[MAX_SORT_KEYS];
};

enum children_mode {
	CHILDREN_OFF, // Totals are not computed.
	CHILDREN_SHOWN,
	CHILDREN_FIRST, // They also order the rows.
};

struct histogram {
	const struct view *view;
	const struct view_event *event; // Buckets are given as indexes into its own.
	const struct sort_order *order;
	enum children_mode children;
	INTERN(struct key_group) contexts, frame_groups;
	VECTOR(uint32_t) context_runs; // Of each one's first sample.
	INTERN(struct row) rows;
	VECTOR(const struct row *) ranking; // Largest first.

	uint32_t *groups_by_frame; // NO_ID for a frame that is not picked.
	uint32_t *own_nodes; // As view_own_nodes gives them, if a key needs that.
	bool *idle_threads; // If the order gathers them.
	size_t idle_count;
	uint32_t idle_context; // Or NO_ID.
	struct subtotals subtotals;
	uint32_t summed_context; // What the subtotals hold, or NO_ID.
};

// Borrows the view and the order.
void histogram_init(struct histogram *histogram, const struct view *view, uint32_t event,
		    const struct sort_order *order, enum children_mode children);
void histogram_deinit(struct histogram *histogram);

const char *histogram_text(const struct histogram *histogram, const struct row *row, size_t key);
struct row_key histogram_key(const struct histogram *histogram, const struct row *row);
// One of the runs that the row has samples from. The keys decide what it shares with the others.
uint32_t histogram_run(const struct histogram *histogram, const struct row *row);
// The weight that the row is ranked by.
struct weight histogram_weight(const struct histogram *histogram, const struct row *row);
// How many rows, from the top of the ranking, have at least this share.
size_t histogram_count_above(const struct histogram *histogram, double percent);

// Each lends subtotals until the next call: for a row's own samples, or for its whole context.
const struct subtotals *histogram_sum_own(struct histogram *histogram, const struct row *row);
const struct subtotals *histogram_sum_context(struct histogram *histogram, uint32_t context);
