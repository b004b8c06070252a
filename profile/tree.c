#include "profile/tree.h"

// Samples that have been followed as far as one node of the view.
struct path {
	uint32_t node, frame;
	struct weight weight;
};

// A branch that is yet to be printed and followed further, with the strands that it bundles.
struct pending_branch {
	struct branch branch;
	size_t first, count;
	size_t siblings_end; // Later strands are of branches that are done with.
};

struct tree_builder {
	const struct view *view;
	const struct tree_options *options;
	const struct subtotals *subtotals;
	double least_period;

	// Both are stacks, in place of recursion.
	VECTOR(struct path) paths;
	VECTOR(struct pending_branch) pending_branches;
};

static void add_path(struct tree_builder *tree_builder, uint32_t node, struct weight weight)
{
	uint32_t frame = tree_builder->view->nodes.items[node].frame;

	if (node != ROOT_NODE)
		vector_push(&tree_builder->paths, (struct path){ node, frame, weight });
}

// Adds the strands that lie one step beyond a node.
static void follow(struct tree_builder *tree_builder, uint32_t node, struct weight weight)
{
	if (tree_builder->options->direction == TREE_UP) {
		add_path(tree_builder, tree_builder->view->nodes.items[node].parent, weight);
		return;
	}

	const struct subtotal *sums = tree_builder->subtotals->nodes;

	for (node = sums[node].first_child; node != ROOT_NODE; node = sums[node].next_sibling)
		add_path(tree_builder, node, sums[node].weight);
}

static int compare_paths(const void *left, const void *right)
{
	const struct path *a = left, *b = right;

	return COMPARE(a->frame, b->frame) ?: COMPARE(a->node, b->node);
}

// Smallest first, as the last one is taken first.
static int compare_pending_branches(const void *left, const void *right)
{
	const struct branch *a = &((const struct pending_branch *)left)->branch;
	const struct branch *b = &((const struct pending_branch *)right)->branch;

	return COMPARE(a->weight.period, b->weight.period) ?: COMPARE(b->frame, a->frame);
}

// Sorts the strands from `first` on by frame, and joins those that have met at one node.
static void merge_paths(struct tree_builder *tree_builder, size_t first)
{
	struct path *paths = tree_builder->paths.items;
	size_t last = first;

	qsort(paths + first, tree_builder->paths.count - first, sizeof(*paths), compare_paths);
	for (size_t i = first + 1; i < tree_builder->paths.count; i++) {
		if (paths[i].node == paths[last].node)
			weight_add(&paths[last].weight, paths[i].weight);
		else
			paths[++last] = paths[i];
	}
	tree_builder->paths.count = last + 1;
}

// Makes sibling branches of the strands from `first` on, one for each frame.
static void bundle_paths(struct tree_builder *tree_builder, size_t first, uint32_t depth)
{
	size_t known = tree_builder->pending_branches.count;

	if (first == tree_builder->paths.count)
		return;
	merge_paths(tree_builder, first);
	for (size_t at = first; at < tree_builder->paths.count;) {
		const struct path *paths = tree_builder->paths.items;
		uint32_t frame = paths[at].frame;
		struct pending_branch pending_branch = {
			.branch = { .frame = &tree_builder->view->frames.items[frame],
				    .depth = depth },
			.first = at,
		};

		for (; at < tree_builder->paths.count && paths[at].frame == frame; at++)
			weight_add(&pending_branch.branch.weight, paths[at].weight);
		pending_branch.count = at - pending_branch.first;
		if (pending_branch.branch.weight.period >= tree_builder->least_period)
			vector_push(&tree_builder->pending_branches, pending_branch);
	}
	if (tree_builder->pending_branches.count == known)
		return;
	qsort(tree_builder->pending_branches.items + known,
	      tree_builder->pending_branches.count - known, sizeof(struct pending_branch),
	      compare_pending_branches);
	tree_builder->pending_branches.items[known].branch.is_last = true;
	vector_last(&tree_builder->pending_branches)->branch.is_first = true;
	for (size_t i = known; i < tree_builder->pending_branches.count; i++)
		tree_builder->pending_branches.items[i].siblings_end = tree_builder->paths.count;
}

// A row that is not one function has to show which functions it holds.
static void start_at(struct tree_builder *tree_builder, const struct histogram *histogram,
		     uint32_t node, struct weight weight)
{
	if (sort_order_has(histogram->order, "sym"))
		follow(tree_builder, node, weight);
	else
		add_path(tree_builder, node, weight);
}

static bool has_samples_in_inlined_code(const struct histogram *histogram, const struct row *row)
{
	vector_each (index, &row->buckets) {
		const struct view_bucket *bucket = &histogram->event->buckets.items[*index];

		if (bucket->node != bucket->owner)
			return true;
	}
	return false;
}

// If the row's function has inlined others, the tree starts with them and passes through it.
static void start_at_own_samples(struct tree_builder *tree_builder,
				 const struct histogram *histogram, const struct row *row)
{
	bool from_within = has_samples_in_inlined_code(histogram, row);

	vector_each (index, &row->buckets) {
		const struct view_bucket *bucket = &histogram->event->buckets.items[*index];
		struct weight weight = view_bucket_of(tree_builder->view, bucket)->weight;

		if (from_within)
			add_path(tree_builder, bucket->node, weight);
		else
			start_at(tree_builder, histogram, bucket->node, weight);
	}
}

static void start_from(struct tree_builder *tree_builder, struct histogram *histogram,
		       const struct row *row)
{
	if (tree_builder->options->by_children && sort_order_uses_frames(histogram->order)) {
		histogram_sum_context(histogram, row->key.context);
		vector_each (node, &histogram->places.items[row->key.place].members) {
			const struct subtotal *sum = &tree_builder->subtotals->nodes[*node];

			if (sum->reached)
				start_at(tree_builder, histogram, *node, sum->weight);
		}
	} else if (tree_builder->options->direction == TREE_DOWN) {
		histogram_sum_own(histogram, row);
		follow(tree_builder, ROOT_NODE, row->own);
	} else {
		start_at_own_samples(tree_builder, histogram, row);
	}
	bundle_paths(tree_builder, 0, 1);
}

void tree_build(struct histogram *histogram, const struct row *row,
		const struct tree_options *options, call_tree *out)
{
	struct weight weight = options->by_children ? row->total : row->own;
	struct weight whole = options->limit_is_of_row ? weight : histogram->event->total;
	struct tree_builder tree_builder = {
		.view = histogram->view,
		.options = options,
		.subtotals = &histogram->subtotals,
		.least_period = whole.period * options->percent_limit / 100,
	};

	out->count = 0;
	if (options->direction == TREE_NONE || !weight.samples ||
	    weight.period < tree_builder.least_period)
		return;
	start_from(&tree_builder, histogram, row);
	while (tree_builder.pending_branches.count) {
		struct pending_branch pending_branch =
			tree_builder.pending_branches.items[--tree_builder.pending_branches.count];

		vector_push(out, pending_branch.branch);
		if (pending_branch.branch.depth >= options->max_depth)
			continue;
		tree_builder.paths.count = pending_branch.siblings_end;
		for (size_t i = pending_branch.first;
		     i < pending_branch.first + pending_branch.count; i++)
			follow(&tree_builder, tree_builder.paths.items[i].node,
			       tree_builder.paths.items[i].weight);
		bundle_paths(&tree_builder, pending_branch.siblings_end,
			     pending_branch.branch.depth + 1);
	}
	vector_free(&tree_builder.paths);
	vector_free(&tree_builder.pending_branches);
}
