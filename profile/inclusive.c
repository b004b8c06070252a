// Walking up from every sample would take time in proportion to the depth of its stack. Instead,
// the buckets of each context are put in depth-first order, and one path from a root is moved from
// each bucket's stack to the next, so that every stack is entered and left once. On leaving a
// stack, the weight beneath it goes to its parent, and to each of its frames that is not also
// further up the path. That counts a recursive function once.
#include "profile/inclusive.h"

#include <string.h>
#include <sys/param.h>

typedef VECTOR(uint32_t) id_list;

struct weighted_stack {
	uint32_t stack;
	struct weight weight;
};

struct context {
	struct {
		uint32_t event, thread, cpu_plus_one, wait;
	} key;
	VECTOR(struct weighted_stack) buckets;
};

struct step {
	uint32_t stack;
	uint32_t groups_above; // How many of `path_groups` its callers brought.
	struct weight weight; // Of the buckets met so far at it or beneath it.
};

struct walk {
	struct inclusive *inclusive;
	const struct profile_stack *stacks;
	VECTOR(struct step) path; // By depth.
	id_list path_groups; // Each group on the path once, outermost first.
	id_list weighed_groups; // Those that have a weight.
	id_list to_enter; // Stacks, innermost first.
};

static void group_new_frames(struct inclusive *inclusive)
{
	const struct view *view = inclusive->frames->view;
	unsigned used = ~inclusive->frames->filter->query.unused_fields;

	for (size_t id = inclusive->frame_groups.count; id < view->frames.count; id++) {
		const struct frame *frame = &view->frames.items[id];
		size_t known = inclusive->groups.count;
		uint32_t group = NO_ID;

		if (frame->picked && view_credits(view, frame))
			group = intern_id(&inclusive->groups,
					  { used & FIELD_OBJECT ? frame->key.object_name : 0,
					    used & FIELD_FUNCTION ? frame->key.label : 0,
					    used & FIELD_FILE ? frame->key.file : 0,
					    used & FIELD_LINE ? frame->key.line : 0 });
		if (group == known)
			vector_push(&inclusive->sums, (struct frame_group_sum){ .frame = id });
		vector_push(&inclusive->frame_groups, group);
	}
}

static ALWAYS_INLINE void enter_frame(struct walk *walk, uint32_t frame)
{
	struct inclusive *inclusive = walk->inclusive;

	if (frame >= inclusive->frame_groups.count)
		group_new_frames(inclusive);

	uint32_t group = inclusive->frame_groups.items[frame];

	if (group == NO_ID || inclusive->sums.items[group].is_on_path)
		return;
	inclusive->sums.items[group].is_on_path = true;
	vector_push(&walk->path_groups, group);
}

// NO_ID stands for the unknown frame of a sample whose stack is only a root.
static void enter(struct walk *walk, uint32_t stack)
{
	struct frame_table *frames = walk->inclusive->frames;

	vector_push(&walk->path, (struct step){ stack, .groups_above = walk->path_groups.count });
	if (stack == NO_ID) {
		enter_frame(walk, frame_table_placeholder(frames, PLACEHOLDER_EMPTY));
	} else if (stack == ROOT_LOST) {
		enter_frame(walk, frame_table_placeholder(frames, PLACEHOLDER_LOST));
	} else if (stack >= FIRST_STACK_ID) {
		struct frame_range range = frame_table_at(frames, walk->stacks[stack].location);

		for (uint32_t i = 0; i < range.count; i++)
			enter_frame(walk, frames->frame_lists.items[range.first + i]);
	}
}

static void shorten_path(struct walk *walk, size_t length)
{
	while (walk->path.count > length) {
		struct step step = walk->path.items[--walk->path.count];

		if (walk->path.count)
			weight_add(&vector_last(&walk->path)->weight, step.weight);
		while (walk->path_groups.count > step.groups_above) {
			uint32_t id = walk->path_groups.items[--walk->path_groups.count];
			struct frame_group_sum *group = &walk->inclusive->sums.items[id];

			if (!group->weight.samples)
				vector_push(&walk->weighed_groups, id);
			weight_add(&group->weight, step.weight);
			group->is_on_path = false;
		}
	}
}

static void move_path_to(struct walk *walk, uint32_t stack)
{
	size_t shared = walk->stacks[stack].depth + 1;

	while (shared &&
	       (shared > walk->path.count || walk->path.items[shared - 1].stack != stack)) {
		vector_push(&walk->to_enter, stack);
		__builtin_prefetch(
			&walk->inclusive->frames->ranges[walk->stacks[stack].location + 1]);
		stack = walk->stacks[stack].parent;
		shared--;
	}
	shorten_path(walk, shared);
	while (walk->to_enter.count)
		enter(walk, walk->to_enter.items[--walk->to_enter.count]);
}

static void sum_context(struct walk *walk, const struct context *context)
{
	struct view *view = walk->inclusive->frames->view;
	struct view_event *event = &view->events[context->key.event];

	vector_each (bucket, &context->buckets) {
		if (vector_last(&context->buckets) - bucket >= PREFETCH_DISTANCE) {
			const struct profile_stack *later =
				&walk->stacks[bucket[PREFETCH_DISTANCE].stack];

			// Its nearest callers are mostly just before it.
			__builtin_prefetch(later);
			__builtin_prefetch(later - MIN(later - walk->stacks, 5));
		}
		move_path_to(walk, bucket->stack);
		if (bucket->stack < FIRST_STACK_ID && bucket->stack != ROOT_LOST)
			enter(walk, NO_ID);
		weight_add(&vector_last(&walk->path)->weight, bucket->weight);
	}
	shorten_path(walk, 0);
	vector_each (id, &walk->weighed_groups) {
		struct frame_group_sum *group = &walk->inclusive->sums.items[*id];
		struct inclusive_weight *sum = intern_item(
			&event->inclusive, { context->key.thread, context->key.cpu_plus_one,
					     context->key.wait, group->frame });

		weight_add(&sum->weight, group->weight);
		group->weight = (struct weight){ 0 };
	}
	walk->weighed_groups.count = 0;
}

// Returns the ids of the buckets, ordered so that those beneath any one stack are together.
static uint32_t *buckets_depth_first(const struct profile *profile)
{
	const struct profile_stack *stacks = profile->stacks.items;
	uint32_t *order = mem_array(profile->buckets.count, sizeof(*order));
	// For each stack, first the number of buckets beneath it, then its next free position.
	AUTO(free) uint32_t *slots = mem_array(profile->stacks.count, sizeof(*slots));
	uint32_t next_for_roots = 0;

	vector_each (bucket, &profile->buckets)
		slots[bucket->key.stack]++;
	for (size_t i = profile->stacks.count; i-- > FIRST_STACK_ID;)
		slots[stacks[i].parent] += slots[i];
	for (size_t i = 0; i < profile->stacks.count; i++) {
		uint32_t *next = i < FIRST_STACK_ID ? &next_for_roots : &slots[stacks[i].parent];
		uint32_t count = slots[i];

		slots[i] = *next;
		*next += count;
	}
	for (size_t id = 0; id < profile->buckets.count; id++)
		order[slots[profile->buckets.items[id].key.stack]++] = id;
	return order;
}

void inclusive_add_samples(struct inclusive *inclusive, const uint32_t *shown_threads)
{
	const struct profile *profile = inclusive->frames->view->profile;
	AUTO(free) uint32_t *order = buckets_depth_first(profile);
	SCOPED(intern_free) INTERN(struct context) contexts = { 0 };
	struct context *context = NULL;
	struct walk walk = { inclusive, .stacks = profile->stacks.items };

	vector_reserve(&walk.path, 1); // For a root.
	// Filters are matched against every frame, also those of threads that are left out.
	for (size_t i = FIRST_STACK_ID; i < profile->stacks.count; i++)
		frame_table_at(inclusive->frames, profile->stacks.items[i].location);
	for (size_t i = 0; i < profile->buckets.count; i++) {
		const struct profile_bucket *bucket = &profile->buckets.items[order[i]];
		const struct sample_key *sample = &bucket->key;
		typeof(context->key) key = { sample->event, shown_threads[sample->thread],
					     sample->cpu_plus_one, sample->wait };

		if (i + PREFETCH_DISTANCE < profile->buckets.count)
			__builtin_prefetch(&profile->buckets.items[order[i + PREFETCH_DISTANCE]]);
		if (key.thread == NO_ID)
			continue;
		if (!context || memcmp(&context->key, &key, sizeof(key)) != 0)
			context = intern_item(&contexts, key);
		vector_push(&context->buckets,
			    (struct weighted_stack){ sample->stack, bucket->weight });
	}
	vector_each (each, &contexts) {
		sum_context(&walk, each);
		vector_free(&each->buckets);
	}
	vector_free(&walk.path);
	vector_free(&walk.path_groups);
	vector_free(&walk.weighed_groups);
	vector_free(&walk.to_enter);
}

void inclusive_deinit(struct inclusive *inclusive)
{
	intern_free(&inclusive->groups);
	vector_free(&inclusive->sums);
	vector_free(&inclusive->frame_groups);
}
