// A row's own weight is that of the buckets whose innermost frame is in its group. Its total is
// that of the buckets with the group anywhere in their stack. A flat view brings the totals along;
// in a tree, they are the weights beneath the group's outermost nodes.
#include "profile/histogram.h"

#include <ctype.h>
#include <string.h>

#include "base/units.h"
#include "profile/idle_threads.h"
#include "profile/syscalls.h"

struct known_context {
	struct sample_context key;
	uint32_t context;
};

typedef INTERN(struct known_context) known_context_table;

static void name_idle_threads(const struct histogram *histogram, struct key_group *group)
{
	struct profile *profile = histogram->view->profile;

	group->key.texts[0] = strings_add(&profile->strings, "[idle]");
	group->key.texts[1] = profile_add_text(profile, "%zu thread%s", histogram->idle_count,
					       units_plural(histogram->idle_count));
}

static uint32_t add_context(struct histogram *histogram, struct sample_context context)
{
	bool is_idle = histogram->idle_threads && histogram->idle_threads[context.thread];
	struct key_group group = { 0 };

	if (is_idle)
		name_idle_threads(histogram, &group);
	for (size_t i = 0; i < histogram->order->count && !is_idle; i++) {
		const struct sort_key *key = histogram->order->keys[i];

		if (key->of_context)
			group.key.texts[i] = key->of_context(histogram->view, context);
	}
	uint32_t id = intern_id(&histogram->contexts, group.key);

	if (is_idle)
		histogram->idle_context = id;
	if (id == histogram->context_runs.count)
		vector_push(&histogram->context_runs,
			    histogram->view->profile->threads.items[context.thread].key.run);
	return id;
}

static uint32_t context_id(struct histogram *histogram, known_context_table *known,
			   struct sample_context key)
{
	size_t count = known->count;
	struct known_context *found = intern_item(known, key);

	if (known->count > count)
		found->context = add_context(histogram, key);
	return found->context;
}

static uint32_t add_frame_group(struct histogram *histogram, const struct frame *frame)
{
	struct key_group group = { 0 };

	if (!frame->picked || !view_credits(histogram->view, frame))
		return NO_ID;
	for (size_t i = 0; i < histogram->order->count; i++) {
		const struct sort_key *key = histogram->order->keys[i];

		if (key->of_frame)
			group.key.texts[i] = key->of_frame(frame);
	}
	return intern_id(&histogram->frame_groups, group.key);
}

static uint32_t group_of(const struct histogram *histogram, uint32_t node)
{
	return histogram->groups_by_frame[histogram->view->nodes.items[node].frame];
}

static void name_sides_of_wait(const struct histogram *histogram, const struct view_bucket *shown,
			       struct sample_context *context)
{
	const struct view *view = histogram->view;
	const struct sample_key *key = &view_bucket_of(view, shown)->key;
	unsigned fields = sort_order_fields(histogram->order);

	if (fields & FIELD_CALLER)
		context->caller = own_function_name(view, histogram->own_nodes[shown->node]);
	if (fields & FIELD_WAKER) {
		context->waker = waker_name(view, histogram->own_nodes, key);
		context->waker_thread = waker_thread_name(view, key);
	}
	if (fields & FIELD_FUTEX)
		context->futex = futex_name(view, key);
}

static void add_own_weights(struct histogram *histogram, known_context_table *known)
{
	struct sample_context last_key = { .thread = NO_ID };
	uint32_t context = NO_ID;
	AUTO(free)
	uint32_t *syscalls = sort_order_has(histogram->order, "syscall")
				     ? name_syscalls(histogram->view->profile,
						     histogram->event - histogram->view->events)
				     : NULL;

	for (uint32_t i = 0; i < histogram->event->buckets.count; i++) {
		const struct view_bucket *shown = &histogram->event->buckets.items[i];
		const struct profile_bucket *bucket = view_bucket_of(histogram->view, shown);
		struct sample_context key = { bucket->key.thread, bucket->key.cpu_plus_one,
					      bucket->key.wait, bucket->key.detail_plus_one,
					      .syscall =
						      syscalls ? syscalls[bucket->key.stack] : 0 };
		uint32_t group = group_of(histogram, shown->owner);

		if (histogram->own_nodes)
			name_sides_of_wait(histogram, shown, &key);
		// Consecutive buckets are mostly of one thread.
		if (memcmp(&last_key, &key, sizeof(key)) != 0)
			context = context_id(histogram, known, key);
		last_key = key;
		vector_push(&histogram->contexts.items[context].members, i);
		if (group == NO_ID)
			continue;

		struct row *row = intern_item(&histogram->rows, { context, group });

		weight_add(&row->own, bucket->weight);
		vector_push(&row->buckets, i);
	}
}

static void add_to_subtotals(struct histogram *histogram, uint32_t index)
{
	const struct view_bucket *bucket = &histogram->event->buckets.items[index];

	subtotals_add(&histogram->subtotals, bucket->node,
		      view_bucket_of(histogram->view, bucket)->weight);
}

static const struct subtotals *sum_buckets(struct histogram *histogram, const uint32_t *buckets,
					   size_t count)
{
	subtotals_clear(&histogram->subtotals);
	for (size_t i = 0; i < count; i++)
		add_to_subtotals(histogram, buckets[i]);
	subtotals_sum_up(&histogram->subtotals);
	histogram->summed_context = NO_ID;
	return &histogram->subtotals;
}

const struct subtotals *histogram_sum_own(struct histogram *histogram, const struct row *row)
{
	return sum_buckets(histogram, row->buckets.items, row->buckets.count);
}

const struct subtotals *histogram_sum_context(struct histogram *histogram, uint32_t context)
{
	const struct key_group *group = &histogram->contexts.items[context];

	if (histogram->summed_context != context)
		sum_buckets(histogram, group->members.items, group->members.count);
	histogram->summed_context = context;
	return &histogram->subtotals;
}

// Marks the nodes whose group occurs nowhere above them. A sample passes through at most one such
// node per group, so adding up their subtotals counts recursion once.
static void find_outermost(struct histogram *histogram, bool *is_outermost)
{
	AUTO(free)
	uint32_t *open_counts = mem_array(histogram->frame_groups.count, sizeof(*open_counts));
	const struct subtotal *tree = histogram->subtotals.nodes;

	subtotals_clear(&histogram->subtotals);
	for (uint32_t i = 0; i < histogram->event->buckets.count; i++)
		add_to_subtotals(histogram, i);
	subtotals_sum_up(&histogram->subtotals);

	for (uint32_t node = tree[ROOT_NODE].first_child; node != ROOT_NODE;) {
		uint32_t group = group_of(histogram, node);
		uint32_t next = tree[node].first_child;

		if (group != NO_ID && !open_counts[group]++) {
			is_outermost[node] = true;
			vector_push(&histogram->frame_groups.items[group].members, node);
		}
		// At a leaf, leave nodes until one has a sibling.
		while (next == ROOT_NODE && node != ROOT_NODE) {
			if (group_of(histogram, node) != NO_ID)
				open_counts[group_of(histogram, node)]--;
			next = tree[node].next_sibling;
			node = histogram->view->nodes.items[node].parent;
		}
		node = next;
	}
}

static void add_totals_of_flat_view(struct histogram *histogram, known_context_table *known)
{
	vector_each (sum, &histogram->event->inclusive) {
		struct sample_context key = { sum->key.thread, sum->key.cpu_plus_one,
					      .wait = sum->key.wait };
		uint32_t context = context_id(histogram, known, key);
		uint32_t group = histogram->groups_by_frame[sum->key.frame];

		weight_add(&intern_item(&histogram->rows, { context, group })->total, sum->weight);
	}
}

static void add_totals_of_tree(struct histogram *histogram)
{
	AUTO(free) bool *is_outermost = mem_array(histogram->view->nodes.count, sizeof(bool));

	find_outermost(histogram, is_outermost);
	for (uint32_t context = 0; context < histogram->contexts.count; context++) {
		const struct subtotals *sums = histogram_sum_context(histogram, context);

		vector_each (node, &sums->reached) {
			if (!is_outermost[*node])
				continue;
			struct row *row = intern_item(&histogram->rows,
						      { context, group_of(histogram, *node) });

			weight_add(&row->total, sums->nodes[*node].weight);
		}
	}
}

const char *histogram_text(const struct histogram *histogram, const struct row *row, size_t key)
{
	const struct key_group *group =
		histogram->order->keys[key]->of_frame
			? &histogram->frame_groups.items[row->key.frame_group]
			: &histogram->contexts.items[row->key.context];

	return view_text(histogram->view, group->key.texts[key]);
}

struct row_key histogram_key(const struct histogram *histogram, const struct row *row)
{
	const struct key_group *context = &histogram->contexts.items[row->key.context];
	const struct key_group *group = &histogram->frame_groups.items[row->key.frame_group];
	struct row_key key = { 0 };

	for (size_t i = 0; i < histogram->order->count; i++)
		key.texts[i] = context->key.texts[i] ?: group->key.texts[i];
	return key;
}

uint32_t histogram_run(const struct histogram *histogram, const struct row *row)
{
	return histogram->context_runs.items[row->key.context];
}

struct weight histogram_weight(const struct histogram *histogram, const struct row *row)
{
	return histogram->children == CHILDREN_FIRST ? row->total : row->own;
}

// What rows are ranked by, gathered so that sorting stays within the CPU's caches.
struct row_rank {
	uint64_t weight, total, own;
	const char **texts; // NULL after the last.
	const struct row *row;
};

// strverscmp is slow, and only has to see the number or the letter at which the two part.
static int compare_texts(const char *a, const char *b)
{
	size_t same = 0;

	if (a == b)
		return 0;
	while (a[same] && a[same] == b[same])
		same++;
	while (same && isdigit((unsigned char)a[same - 1]))
		same--;
	return strverscmp(a + same, b + same);
}

static int compare_row_ranks(const void *left, const void *right)
{
	const struct row_rank *a = left, *b = right;

	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);

	// Of two with the same total, the one that does less itself is the caller.
	int order = COMPARE(b->total, a->total) ?: COMPARE(a->own, b->own);

	for (size_t key = 0; !order && a->texts[key]; key++)
		order = compare_texts(a->texts[key], b->texts[key]);
	return order;
}

static void rank_rows(struct histogram *histogram)
{
	SCOPED(vector_free) VECTOR(struct row_rank) ranks = { 0 };
	size_t keys = histogram->order->count;
	AUTO(free)
	const char **texts = mem_array(histogram->rows.count * (keys + 1), sizeof(*texts));

	vector_each (row, &histogram->rows) {
		const char **own_texts = texts + ranks.count * (keys + 1);

		for (size_t key = 0; key < keys; key++)
			own_texts[key] = histogram_text(histogram, row, key);
		vector_push(&ranks, (struct row_rank){ histogram_weight(histogram, row).period,
						       row->total.period, row->own.period,
						       own_texts, row });
	}
	vector_sort(&ranks, compare_row_ranks);
	vector_each (rank, &ranks)
		vector_push(&histogram->ranking, rank->row);
}

void histogram_init(struct histogram *histogram, const struct view *view, uint32_t event,
		    const struct sort_order *order, enum children_mode children)
{
	SCOPED(intern_free) known_context_table known = { 0 };

	*histogram = (struct histogram){
		.view = view,
		.event = &view->events[event],
		.order = order,
		.children = children,
		.groups_by_frame =
			mem_array(view->frames.count, sizeof(*histogram->groups_by_frame)),
		.summed_context = NO_ID,
		.idle_context = NO_ID,
	};
	subtotals_init(&histogram->subtotals, view);
	if (sort_order_fields(order) & FIELDS_OF_BOTH_SIDES)
		histogram->own_nodes = view_own_nodes(view);
	if (order->gathers_idle)
		histogram->idle_threads = find_idle_threads(view, event, &histogram->idle_count);
	for (size_t i = 0; i < view->frames.count; i++)
		histogram->groups_by_frame[i] = add_frame_group(histogram, &view->frames.items[i]);
	add_own_weights(histogram, &known);
	if (children != CHILDREN_OFF && view->detail == VIEW_FLAT_INCLUSIVE)
		add_totals_of_flat_view(histogram, &known);
	else if (children != CHILDREN_OFF)
		add_totals_of_tree(histogram);
	rank_rows(histogram);
}

void histogram_deinit(struct histogram *histogram)
{
	vector_each (context, &histogram->contexts)
		vector_free(&context->members);
	vector_each (group, &histogram->frame_groups)
		vector_free(&group->members);
	vector_each (row, &histogram->rows)
		vector_free(&row->buckets);
	intern_free(&histogram->contexts);
	vector_free(&histogram->context_runs);
	intern_free(&histogram->frame_groups);
	intern_free(&histogram->rows);
	vector_free(&histogram->ranking);
	free(histogram->groups_by_frame);
	free(histogram->own_nodes);
	free(histogram->idle_threads);
	subtotals_deinit(&histogram->subtotals);
}

size_t histogram_count_above(const struct histogram *histogram, double percent)
{
	size_t count = 0;

	vector_each (row, &histogram->ranking) {
		struct weight weight = histogram_weight(histogram, *row);

		count += weight_percent(weight, histogram->event->total) >= percent;
	}
	return count;
}
