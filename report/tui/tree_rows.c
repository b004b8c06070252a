#include "report/tui/tree_rows.h"

#include <string.h>
#include <xxhash.h>

#define MIN_BRANCH_PERCENT 0.1 // Of its row.

void view_state_toggle(struct view_state *view_state, uint64_t id)
{
	intern_item(&view_state->toggles, id)->is_flipped ^= true;
}

static bool is_flipped(const struct view_state *view_state, uint64_t id)
{
	uint32_t index = intern_find(&view_state->toggles, id);

	return index != NO_ID && view_state->toggles.items[index].is_flipped;
}

void view_state_deinit(struct view_state *view_state)
{
	free(TAKE(view_state->zoom.object));
	intern_free(&view_state->toggles);
}

void tree_rows_deinit(struct tree_rows *tree_rows)
{
	if (tree_rows->histogram.view)
		histogram_deinit(&tree_rows->histogram);
	narrow_view_deinit(&tree_rows->view);
	free(tree_rows->wait_lengths);
	vector_free(&tree_rows->group_frames);
	vector_free(&tree_rows->entries);
	*tree_rows = (struct tree_rows){ 0 };
}

// Of the frames that share a group, such as the `main` of two programs, the hottest stands for it.
static void choose_group_frames(struct tree_rows *tree_rows)
{
	const struct view *view = &tree_rows->view;
	AUTO(free) uint64_t *periods = mem_array(view->frames.count, sizeof(*periods));

	vector_each (bucket, &tree_rows->histogram.event->buckets)
		periods[view->nodes.items[bucket->owner].frame] +=
			view_bucket_of(view, bucket)->weight.period;
	for (size_t i = 0; i < view->frames.count; i++) {
		uint32_t group = tree_rows->histogram.groups_by_frame[i];

		if (group == NO_ID)
			continue;
		const struct frame **chosen = &tree_rows->group_frames.items[group];

		if (!*chosen || periods[i] > periods[*chosen - view->frames.items])
			*chosen = &view->frames.items[i];
	}
}

void tree_rows_sum(struct tree_rows *tree_rows, const struct view *view,
		   const struct report_options *options, const struct view_state *view_state)
{
	const struct profile *profile = view->profile;
	bool has_waits = view_state->event < profile->events.count &&
			 event_has_waits(&profile->events.items[view_state->event]);
	const struct sort_order *order =
		has_waits && options->wait_order.count ? &options->wait_order : &options->order;

	tree_rows_deinit(tree_rows);
	tree_rows->has_waits = has_waits;
	narrow_view_init(&tree_rows->view, view, view_state->event, &view_state->zoom);
	tree_rows->has_stacks = profile_has_stacks(view->profile);
	histogram_init(&tree_rows->histogram, &tree_rows->view, view_state->event, order,
		       view_state->by_children ? CHILDREN_FIRST : CHILDREN_SHOWN);
	vector_resize(&tree_rows->group_frames, tree_rows->histogram.frame_groups.count);
	if (has_waits && has_single_waits(view, view_state->event))
		tree_rows->wait_lengths = wait_lengths_by_row(&tree_rows->histogram);
	if (sort_order_uses_frames(order))
		choose_group_frames(tree_rows);
	tree_rows_list(tree_rows, options, view_state);
}

static uint64_t extend_id(uint64_t id, const char *text)
{
	return XXH3_64bits_withSeed(text, strlen(text), id);
}

bool tree_rows_show_wakers(const struct tree_rows *tree_rows, const struct view_state *view_state)
{
	return view_state->of_wakers && tree_rows->has_waits && tree_rows->histogram.own_nodes;
}

static void add_branches(struct tree_rows *tree_rows, const struct view_state *view_state,
			 struct entry root)
{
	SCOPED(vector_free) call_tree tree = { 0 };
	SCOPED(vector_free) VECTOR(struct entry) path = { 0 }; // The open entries above a branch.
	bool of_wakers = tree_rows_show_wakers(tree_rows, view_state);
	struct tree_options options = {
		.direction = of_wakers ? TREE_UP : view_state->direction,
		.of_wakers = of_wakers,
		.percent_limit = MIN_BRANCH_PERCENT,
		.limit_is_of_row = true,
		.max_depth = UINT64_MAX,
		.by_children = true, // However the rows are ordered.
	};

	tree_build(&tree_rows->histogram, root.row, &options, &tree);
	vector_push(&path, root);
	vector_each (branch, &tree) {
		if (branch->depth > path.count)
			continue;
		path.count = branch->depth;

		const struct entry *parent = vector_last(&path);
		const struct frame *frame = branch->frame;
		struct entry entry = {
			.id = extend_id(parent->id,
					view_text(&tree_rows->view, frame->key.object_name)),
			.row = root.row,
			.frame = frame,
			.weight = branch->weight,
			.depth = branch->depth,
			.can_open = branch != vector_last(&tree) && branch[1].depth > branch->depth,
			.has_siblings = !branch->is_first || !branch->is_last,
		};

		entry.id = extend_id(entry.id + frame->key.kind,
				     view_text(&tree_rows->view, frame->key.label));
		// Calls without a fork are not indented, and start out open.
		entry.indent = parent->indent + (entry.has_siblings || parent->has_siblings);
		entry.is_open =
			entry.can_open && is_flipped(view_state, entry.id) == entry.has_siblings;
		vector_push(&tree_rows->entries, entry);
		if (entry.is_open)
			vector_push(&path, entry);
	}
}

void tree_rows_list(struct tree_rows *tree_rows, const struct report_options *options,
		    const struct view_state *view_state)
{
	const struct histogram *histogram = &tree_rows->histogram;
	size_t count = histogram_count_above(histogram, options->percent_limit);

	tree_rows->entries.count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct row *row = histogram->ranking.items[i];
		struct entry entry = { .row = row,
				       .frame = tree_rows->group_frames.items[row->key.frame_group],
				       .can_open = tree_rows->has_stacks };
		bool matches = false;

		for (size_t key = 0; key < histogram->order->count; key++) {
			const char *text = histogram_text(histogram, row, key);

			entry.id = extend_id(entry.id, text);
			matches |= strcasestr(text, view_state->search) != NULL;
		}
		if (!matches)
			continue;
		entry.is_open = entry.can_open && is_flipped(view_state, entry.id);
		vector_push(&tree_rows->entries, entry);
		if (entry.is_open)
			add_branches(tree_rows, view_state, entry);
	}
}

static bool passes_through(const struct tree_rows *tree_rows, uint32_t node, uint32_t group)
{
	for (; node != ROOT_NODE; node = tree_rows->view.nodes.items[node].parent) {
		if (tree_rows->histogram.groups_by_frame[tree_rows->view.nodes.items[node].frame] ==
		    group)
			return true;
	}
	return false;
}

const struct profile_thread *tree_rows_busiest_thread(struct tree_rows *tree_rows,
						      const struct row *row)
{
	const struct histogram *histogram = &tree_rows->histogram;
	const struct profile *profile = tree_rows->view.profile;
	AUTO(free) uint64_t *periods = mem_array(profile->threads.count, sizeof(*periods));
	uint32_t busiest = 0;

	vector_each (index, &histogram->contexts.items[row->key.context].members) {
		const struct view_bucket *shown = &histogram->event->buckets.items[*index];
		const struct profile_bucket *bucket = view_bucket_of(&tree_rows->view, shown);

		if (!passes_through(tree_rows, shown->node, row->key.frame_group))
			continue;
		periods[bucket->key.thread] += bucket->weight.period;
		if (periods[bucket->key.thread] >= periods[busiest])
			busiest = bucket->key.thread;
	}
	return &profile->threads.items[busiest];
}
