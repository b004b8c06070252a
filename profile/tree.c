#include "profile/tree.h"

// Samples that have been followed as far as one node of the view.
struct strand {
	uint32_t node, frame;
	struct weight weight;
};

// A branch that is yet to be printed and followed further, with the strands that it bundles.
struct bundle {
	struct branch branch;
	size_t first, count;
	size_t siblings_end; // Later strands are of branches that are done with.
};

struct grower {
	const struct view *view;
	const struct tree_options *options;
	const struct subtotals *subtotals;
	double least_period;

	// Both are stacks, in place of recursion.
	VECTOR(struct strand) strands;
	VECTOR(struct bundle) bundles;
};

static void add_strand(struct grower *grower, uint32_t node, struct weight weight)
{
	uint32_t frame = grower->view->nodes.items[node].frame;

	if (node != ROOT_NODE)
		vector_push(&grower->strands, (struct strand){ node, frame, weight });
}

// Adds the strands that lie one step beyond a node.
static void follow(struct grower *grower, uint32_t node, struct weight weight)
{
	if (grower->options->direction == TREE_UP) {
		add_strand(grower, grower->view->nodes.items[node].parent, weight);
		return;
	}

	const struct subtotal *sums = grower->subtotals->nodes;

	for (node = sums[node].first_child; node != ROOT_NODE; node = sums[node].next_sibling)
		add_strand(grower, node, sums[node].weight);
}

static int compare_strands(const void *left, const void *right)
{
	const struct strand *a = left, *b = right;

	return COMPARE(a->frame, b->frame) ?: COMPARE(a->node, b->node);
}

// Smallest first, as the last one is taken first.
static int compare_bundles(const void *left, const void *right)
{
	const struct branch *a = &((const struct bundle *)left)->branch;
	const struct branch *b = &((const struct bundle *)right)->branch;

	return COMPARE(a->weight.period, b->weight.period) ?: COMPARE(b->frame, a->frame);
}

// Sorts the strands from `first` on by frame, and joins those that have met at one node.
static void merge_strands(struct grower *grower, size_t first)
{
	struct strand *strands = grower->strands.items;
	size_t last = first;

	qsort(strands + first, grower->strands.count - first, sizeof(*strands), compare_strands);
	for (size_t i = first + 1; i < grower->strands.count; i++) {
		if (strands[i].node == strands[last].node)
			weight_add(&strands[last].weight, strands[i].weight);
		else
			strands[++last] = strands[i];
	}
	grower->strands.count = last + 1;
}

// Makes sibling branches of the strands from `first` on, one for each frame.
static void bundle_strands(struct grower *grower, size_t first, uint32_t depth)
{
	size_t known = grower->bundles.count;

	if (first == grower->strands.count)
		return;
	merge_strands(grower, first);
	for (size_t at = first; at < grower->strands.count;) {
		const struct strand *strands = grower->strands.items;
		uint32_t frame = strands[at].frame;
		struct bundle bundle = {
			.branch = { .frame = &grower->view->frames.items[frame], .depth = depth },
			.first = at,
		};

		for (; at < grower->strands.count && strands[at].frame == frame; at++)
			weight_add(&bundle.branch.weight, strands[at].weight);
		bundle.count = at - bundle.first;
		if (bundle.branch.weight.period >= grower->least_period)
			vector_push(&grower->bundles, bundle);
	}
	if (grower->bundles.count == known)
		return;
	qsort(grower->bundles.items + known, grower->bundles.count - known, sizeof(struct bundle),
	      compare_bundles);
	grower->bundles.items[known].branch.is_last = true;
	vector_last(&grower->bundles)->branch.is_first = true;
	for (size_t i = known; i < grower->bundles.count; i++)
		grower->bundles.items[i].siblings_end = grower->strands.count;
}

// A row that is not one function has to show which functions it holds.
static void start_at(struct grower *grower, const struct histogram *histogram, uint32_t node,
		     struct weight weight)
{
	if (sort_order_has(histogram->order, "sym"))
		follow(grower, node, weight);
	else
		add_strand(grower, node, weight);
}

static bool has_samples_in_inlined_code(const struct histogram *histogram, const struct row *row)
{
	vector_each (index, &row->cells) {
		const struct view_cell *cell = &histogram->event->cells.items[*index];

		if (cell->node != cell->owner)
			return true;
	}
	return false;
}

// If the row's function has inlined others, the tree starts with them and passes through it.
static void start_at_own_samples(struct grower *grower, const struct histogram *histogram,
				 const struct row *row)
{
	bool from_within = has_samples_in_inlined_code(histogram, row);

	vector_each (index, &row->cells) {
		const struct view_cell *cell = &histogram->event->cells.items[*index];
		struct weight weight = view_cell_of(grower->view, cell)->weight;

		if (from_within)
			add_strand(grower, cell->node, weight);
		else
			start_at(grower, histogram, cell->node, weight);
	}
}

static void start_from(struct grower *grower, struct histogram *histogram, const struct row *row)
{
	if (grower->options->by_children && sort_order_uses_frames(histogram->order)) {
		histogram_sum_context(histogram, row->key.context);
		vector_each (node, &histogram->places.items[row->key.place].members) {
			const struct subtotal *sum = &grower->subtotals->nodes[*node];

			if (sum->reached)
				start_at(grower, histogram, *node, sum->weight);
		}
	} else if (grower->options->direction == TREE_DOWN) {
		histogram_sum_own(histogram, row);
		follow(grower, ROOT_NODE, row->own);
	} else {
		start_at_own_samples(grower, histogram, row);
	}
	bundle_strands(grower, 0, 1);
}

void tree_build(struct histogram *histogram, const struct row *row,
		const struct tree_options *options, call_tree *out)
{
	struct weight weight = options->by_children ? row->total : row->own;
	struct weight whole = options->limit_is_of_row ? weight : histogram->event->total;
	struct grower grower = {
		.view = histogram->view,
		.options = options,
		.subtotals = &histogram->subtotals,
		.least_period = whole.period * options->percent_limit / 100,
	};

	out->count = 0;
	if (options->direction == TREE_NONE || !weight.samples ||
	    weight.period < grower.least_period)
		return;
	start_from(&grower, histogram, row);
	while (grower.bundles.count) {
		struct bundle bundle = grower.bundles.items[--grower.bundles.count];

		vector_push(out, bundle.branch);
		if (bundle.branch.depth >= options->max_depth)
			continue;
		grower.strands.count = bundle.siblings_end;
		for (size_t i = bundle.first; i < bundle.first + bundle.count; i++)
			follow(&grower, grower.strands.items[i].node,
			       grower.strands.items[i].weight);
		bundle_strands(&grower, bundle.siblings_end, bundle.branch.depth + 1);
	}
	vector_free(&grower.strands);
	vector_free(&grower.bundles);
}
