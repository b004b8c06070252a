// A branch of a row's tree stands for many nodes of the view: all those that are reached from the
// row by the same frames. To grow a branch, each of its paths takes one step, to the caller or to
// the callees, and the paths that then have the same frame make one new branch. A branch's paths
// are dropped as soon as it has grown, so memory does not depend on the tree's depth.
#include "profile/tree.h"

#include <string.h>

#include "profile/tree_paths.h"

enum {
	// Gathering walks a whole stack, so it is tried only after more steps than a stack has
	// frames.
	STEPS_PER_GATHERING = 2 * TRACE_MAX_DEPTH
};

// A branch that is yet to be printed and grown.
struct pending_branch {
	struct branch branch;
	size_t first_step; // Where its paths were in `steps`.
	size_t path_count;
};

struct tree_builder {
	const struct view *view;
	const struct tree_options *options;
	const struct subtotals *subtotals;
	double least_period;

	VECTOR(struct pending_branch) pending; // A stack, in place of recursion.
	VECTOR(struct tree_path) paths; // Those of the pending branches, in the same order.
	VECTOR(struct tree_path) steps; // Those that have taken a step, and have no branch yet.
	carried_path_list carried;
	size_t steps_since_gathering;
};

static void add_path(struct tree_builder *builder, uint32_t node, struct weight weight)
{
	uint32_t frame = builder->view->nodes.items[node].frame;

	if (node != ROOT_NODE)
		vector_push(&builder->steps, (struct tree_path){ node, frame, .weight = weight });
}

// Adds the paths that lie one step beyond a node.
static void follow(struct tree_builder *builder, uint32_t node, struct weight weight)
{
	if (builder->options->direction == TREE_UP) {
		add_path(builder, builder->view->nodes.items[node].parent, weight);
		return;
	}

	const struct subtotal *sums = builder->subtotals->nodes;

	for (node = sums[node].first_child; node != ROOT_NODE; node = sums[node].next_sibling)
		add_path(builder, node, sums[node].weight);
}

static int compare_paths(const void *left, const void *right)
{
	const struct tree_path *a = left, *b = right;

	return COMPARE(a->frame, b->frame) ?: COMPARE(a->node, b->node);
}

// Smallest first, as the last one is taken first.
static int compare_pending_branches(const void *left, const void *right)
{
	const struct branch *a = &((const struct pending_branch *)left)->branch;
	const struct branch *b = &((const struct pending_branch *)right)->branch;

	return COMPARE(a->weight.period, b->weight.period) ?: COMPARE(b->frame, a->frame);
}

static bool steps_are_sorted(const struct tree_builder *builder)
{
	for (size_t i = 1; i < builder->steps.count; i++) {
		if (compare_paths(&builder->steps.items[i - 1], &builder->steps.items[i]) >= 0)
			return false;
	}
	return true;
}

// Sorts the steps by frame, and joins those that have met at one node.
static void merge_steps(struct tree_builder *builder)
{
	struct tree_path *steps = builder->steps.items;
	size_t last = 0;

	if (steps_are_sorted(builder)) // As they stay all the way up a recursion.
		return;
	vector_sort(&builder->steps, compare_paths);
	for (size_t i = 1; i < builder->steps.count; i++) {
		if (steps[i].node == steps[last].node && !steps[i].next_carried)
			weight_add(&steps[last].weight, steps[i].weight);
		else
			steps[++last] = steps[i];
	}
	builder->steps.count = last + 1;
}

static void order_siblings(struct tree_builder *builder, struct pending_branch *siblings,
			   size_t count)
{
	qsort(siblings, count, sizeof(*siblings), compare_pending_branches);
	siblings[0].branch.is_last = true;
	siblings[count - 1].branch.is_first = true;
	for (const struct pending_branch *at = siblings; at < siblings + count; at++) {
		vector_reserve(&builder->paths, builder->paths.count + at->path_count);
		memcpy(builder->paths.items + builder->paths.count,
		       builder->steps.items + at->first_step,
		       at->path_count * sizeof(struct tree_path));
		builder->paths.count += at->path_count;
	}
}

// Turns the steps into sibling branches, one for each frame.
static void make_branches(struct tree_builder *builder, uint32_t depth)
{
	size_t known = builder->pending.count;

	merge_steps(builder);
	for (size_t at = 0; at < builder->steps.count;) {
		const struct tree_path *steps = builder->steps.items;
		uint32_t frame = steps[at].frame;
		struct pending_branch next = {
			.branch = { .frame = &builder->view->frames.items[frame], .depth = depth },
			.first_step = at,
		};

		for (; at < builder->steps.count && steps[at].frame == frame; at++)
			weight_add(&next.branch.weight, steps[at].weight);
		next.path_count = at - next.first_step;
		if (next.branch.weight.period >= builder->least_period)
			vector_push(&builder->pending, next);
	}
	if (builder->pending.count > known)
		order_siblings(builder, builder->pending.items + known,
			       builder->pending.count - known);
	builder->steps.count = 0;
}

// A row that is not one function has to show which functions it holds.
static void start_at(struct tree_builder *builder, const struct histogram *histogram, uint32_t node,
		     struct weight weight)
{
	if (sort_order_has(histogram->order, "sym"))
		follow(builder, node, weight);
	else
		add_path(builder, node, weight);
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
static void start_at_own_samples(struct tree_builder *builder, const struct histogram *histogram,
				 const struct row *row)
{
	bool from_within = has_samples_in_inlined_code(histogram, row);

	vector_each (index, &row->buckets) {
		const struct view_bucket *bucket = &histogram->event->buckets.items[*index];
		struct weight weight = view_bucket_of(builder->view, bucket)->weight;

		if (from_within)
			add_path(builder, bucket->node, weight);
		else
			start_at(builder, histogram, bucket->node, weight);
	}
}

// Every wait passes through the same frames of the kernel and the C library, so those are left out.
static void start_at_own_functions(struct tree_builder *builder, const struct histogram *histogram,
				   const struct row *row)
{
	bool of_wakers = builder->options->of_wakers;
	bool is_in_row = !of_wakers && sort_order_has(histogram->order, "caller");

	vector_each (index, &row->buckets) {
		const struct view_bucket *shown = &histogram->event->buckets.items[*index];
		const struct profile_bucket *bucket = view_bucket_of(builder->view, shown);
		uint32_t node = of_wakers ? waker_node(builder->view, &bucket->key) : shown->node;
		uint32_t own = histogram->own_nodes[node];

		if (own != ROOT_NODE && is_in_row)
			follow(builder, own, bucket->weight);
		else
			add_path(builder, own != ROOT_NODE ? own : node, bucket->weight);
	}
}

static void start_from(struct tree_builder *builder, struct histogram *histogram,
		       const struct row *row)
{
	if (builder->options->of_wakers ||
	    (histogram->own_nodes && builder->options->direction == TREE_UP &&
	     !sort_order_uses_frames(histogram->order))) {
		start_at_own_functions(builder, histogram, row);
	} else if (builder->options->by_children && sort_order_uses_frames(histogram->order)) {
		histogram_sum_context(histogram, row->key.context);
		vector_each (node, &histogram->frame_groups.items[row->key.frame_group].members) {
			const struct subtotal *sum = &builder->subtotals->nodes[*node];

			if (sum->reached)
				start_at(builder, histogram, *node, sum->weight);
		}
	} else if (builder->options->direction == TREE_DOWN) {
		histogram_sum_own(histogram, row);
		follow(builder, ROOT_NODE, row->own);
	} else {
		start_at_own_samples(builder, histogram, row);
	}
	make_branches(builder, 1);
}

static void step_up(struct tree_builder *builder, struct tree_path path, uint32_t depth)
{
	const struct view_node *nodes = builder->view->nodes.items;

	for (const struct carried_path *other;
	     (other = tree_path_set_down(&path, depth, &builder->carried));)
		add_path(builder, other->node, other->weight);
	path.node = nodes[path.node].parent;
	path.frame = nodes[path.node].frame;
	if (path.node != ROOT_NODE)
		vector_push(&builder->steps, path);
}

static void grow(struct tree_builder *builder, struct tree_path *paths, size_t count,
		 uint32_t depth)
{
	bool is_up = builder->options->direction == TREE_UP;

	builder->steps_since_gathering += count;
	if (is_up && builder->steps_since_gathering >= STEPS_PER_GATHERING) {
		count = tree_paths_gather(builder->view, paths, count, depth, &builder->carried);
		builder->steps_since_gathering = 0;
	}
	for (size_t i = 0; i < count; i++) {
		if (is_up)
			step_up(builder, paths[i], depth + 1);
		else
			follow(builder, paths[i].node, paths[i].weight);
	}
	make_branches(builder, depth + 1);
}

void tree_build(struct histogram *histogram, const struct row *row,
		const struct tree_options *options, call_tree *out)
{
	struct weight weight = options->by_children ? row->total : row->own;
	struct weight whole = options->limit_is_of_row ? weight : histogram->event->total;
	struct tree_builder builder = {
		.view = histogram->view,
		.options = options,
		.subtotals = &histogram->subtotals,
		.least_period = whole.period * options->percent_limit / 100,
	};

	out->count = 0;
	if (options->direction == TREE_NONE || !weight.samples ||
	    row->key.context == histogram->idle_context || weight.period < builder.least_period)
		return;
	start_from(&builder, histogram, row);
	while (builder.pending.count) {
		struct pending_branch next = builder.pending.items[--builder.pending.count];

		builder.paths.count -= next.path_count;
		vector_push(out, next.branch);
		if (next.branch.depth < options->max_depth)
			grow(&builder, builder.paths.items + builder.paths.count, next.path_count,
			     next.branch.depth);
	}
	vector_free(&builder.pending);
	vector_free(&builder.paths);
	vector_free(&builder.steps);
	vector_free(&builder.carried);
}
