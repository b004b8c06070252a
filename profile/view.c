// How a view is built. Each of the profile's stacks becomes a node: a path of named frames. Stacks
// that differ only in addresses reach the same node. Each bucket is then attached to its stack's
// node, unless a filter rejects that path or its thread.
//
// A view that does not keep the profile's buckets can be built a segment at a time: it adds each
// segment's buckets to sums of its own, by node. A flat one makes no nodes for callers at all.
#include "profile/view.h"

#include "profile/cgroups.h"
#include "profile/inclusive.h"

// What --focus, --ignore and --charge-to make of a call path.
struct path_match {
	bool focused, ignored;
	uint32_t charged_node; // ROOT_NODE if no frame matches.
};

// The threads that the query does not tell apart.
struct thread_class {
	struct {
		uint32_t run, process, pid, tid, name, cgroup, is_idle;
	} key;
	uint32_t thread_plus_one; // The first.
};

struct view_builder {
	struct view *view;
	struct profile *profile;
	struct filter *filter;
	struct frame_table frames;
	struct inclusive inclusive;
	struct child_index child_index;
	VECTOR(struct path_match) matches; // By node; empty if no filter looks at paths.
	uint32_t *leaf_nodes; // By location plus one, in a flat view.
	// What each thread is summed under, or NO_ID if it is filtered out.
	uint32_t *shown_threads;
};

static void match_path(struct view_builder *builder, uint32_t node)
{
	const struct frame *frame = view_frame_at(builder->view, node);
	struct path_match match = builder->matches.items[builder->view->nodes.items[node].parent];

	match.focused |= frame->focused;
	match.ignored |= frame->ignored;
	if (frame->charged)
		match.charged_node = node;
	vector_push(&builder->matches, match);
}

static uint32_t add_node(struct view_builder *builder, uint32_t parent, uint32_t frame)
{
	struct view *view = builder->view;
	uint32_t id = child_index_child(&builder->child_index, parent, frame, view->nodes.count);

	if (id == view->nodes.count) {
		vector_push(&view->nodes, (struct view_node){ parent, frame });
		if (builder->matches.count)
			match_path(builder, id);
	}
	return id;
}

static uint32_t add_placeholder(struct view_builder *builder, uint32_t parent,
				enum placeholder placeholder)
{
	return add_node(builder, parent, frame_table_placeholder(&builder->frames, placeholder));
}

static uint32_t add_location(struct view_builder *builder, uint32_t node, uint32_t location)
{
	struct frame_range range = frame_table_at(&builder->frames, location);

	for (uint32_t i = 0; i < range.count; i++)
		node = add_node(builder, node, builder->frames.frame_lists.items[range.first + i]);
	return node;
}

// Roots get their nodes on demand, so that a profile with whole stacks has no [truncated] frame.
static uint32_t node_of_root(struct view_builder *builder, enum trace_root root)
{
	if (root < ROOT_STACK_TRUNCATED)
		return ROOT_NODE;
	return add_placeholder(builder, ROOT_NODE,
			       root == ROOT_LOST ? PLACEHOLDER_LOST : PLACEHOLDER_TRUNCATED);
}

// For a sample whose stack is only a root.
static uint32_t node_of_empty_stack(struct view_builder *builder, enum trace_root root)
{
	uint32_t node = node_of_root(builder, root);

	return root == ROOT_LOST ? node : add_placeholder(builder, node, PLACEHOLDER_EMPTY);
}

static void add_stacks(struct view_builder *builder)
{
	const struct profile *profile = builder->profile;

	vector_resize(&builder->view->stack_nodes, profile->stacks.count);

	uint32_t *nodes = builder->view->stack_nodes.items;

	for (size_t i = FIRST_STACK_ID; i < profile->stacks.count; i++) {
		const struct profile_stack *stack = &profile->stacks.items[i];
		uint32_t parent = stack->parent < FIRST_STACK_ID
					  ? node_of_root(builder, stack->parent)
					  : nodes[stack->parent];

		nodes[i] = add_location(builder, parent, stack->location);
	}
}

static uint32_t node_of_stack(struct view_builder *builder, uint32_t stack)
{
	if (!builder->leaf_nodes)
		return builder->view->stack_nodes.items[stack];

	uint32_t location = builder->profile->stacks.items[stack].location;
	uint32_t *node = &builder->leaf_nodes[location + 1];

	if (!*node)
		*node = add_location(builder, ROOT_NODE, location);
	return *node;
}

// The key that a bucket is summed under in the view. False if its thread is filtered out.
static bool sum_key_of(struct view_builder *builder, const struct profile_bucket *bucket,
		       struct sample_key *out)
{
	*out = bucket->key;
	out->thread = builder->shown_threads[out->thread];
	if (out->thread == NO_ID)
		return false;
	out->run = builder->profile->threads.items[out->thread].key.run;
	if (out->stack >= FIRST_STACK_ID)
		out->stack = FIRST_STACK_ID + node_of_stack(builder, out->stack);
	return true;
}

// The sums outgrow the CPU's caches, so those of a batch are fetched together.
static void sum_buckets(struct view_builder *builder)
{
	const struct profile *profile = builder->profile;

	for (size_t next = 0; next < profile->buckets.count;) {
		struct sample_key keys[INTERN_BATCH];
		struct weight weights[INTERN_BATCH];
		size_t count = 0;

		while (count < INTERN_BATCH && next < profile->buckets.count) {
			const struct profile_bucket *bucket = &profile->buckets.items[next++];

			profile_prefetch_leaves(profile, bucket, builder->leaf_nodes,
						sizeof(uint32_t));
			weights[count] = bucket->weight;
			count += sum_key_of(builder, bucket, &keys[count]);
		}
		buckets_prefetch(&builder->view->sums, keys, count);
		for (size_t i = 0; i < count; i++)
			buckets_add_weight(&builder->view->sums, &keys[i], weights[i]);
	}
}

void view_builder_add_samples(struct view_builder *builder)
{
	enum view_detail detail = builder->view->detail;

	if (detail == VIEW_STACKS || detail == VIEW_CALL_PATHS)
		add_stacks(builder);
	if (detail == VIEW_FLAT_INCLUSIVE)
		inclusive_add_samples(&builder->inclusive, builder->shown_threads);
	if (detail != VIEW_STACKS)
		sum_buckets(builder);
}

static bool thread_passes(const struct view_builder *builder, uint32_t id)
{
	const struct profile_thread *thread = &builder->profile->threads.items[id];
	const char *name = view_text(builder->view, builder->view->thread_names[id]);
	pattern_list *comms = &builder->filter->patterns[FILTER_COMMS];
	pattern_list *cgroups = &builder->filter->patterns[FILTER_CGROUPS];
	bool is_in_cgroup = !cgroups->count;

	vector_each (pattern, cgroups) {
		if (cgroup_matches(view_text(builder->view, thread->key.cgroup), pattern->text))
			is_in_cgroup = pattern->has_matched = true;
	}
	return (!comms->count || patterns_match(comms, name)) && is_in_cgroup &&
	       ranges_allow(&builder->filter->pids, thread->key.pid) &&
	       ranges_allow(&builder->filter->tids, thread->key.tid);
}

static struct thread_class class_of(const struct view_builder *builder, uint32_t id)
{
	const struct profile_thread *thread = &builder->profile->threads.items[id];
	unsigned used = ~builder->filter->query.unused_fields;
	struct thread_class class = { 0 };

	class.key.name = builder->view->thread_names[id];
	class.key.is_idle = !thread->key.tid;
	if (used & FIELD_RUN)
		class.key.run = thread->key.run;
	if (used & FIELD_PROCESS) {
		class.key.process = thread->key.process;
		class.key.pid = thread->key.pid;
	}
	if (used & FIELD_THREAD)
		class.key.tid = thread->key.tid;
	if (used & FIELD_CGROUP)
		class.key.cgroup = thread->key.cgroup;
	return class;
}

static void add_threads(struct view_builder *builder)
{
	SCOPED(intern_free) INTERN(struct thread_class) classes = { 0 };
	struct view *view = builder->view;

	view->thread_count = builder->profile->threads.count;
	view->thread_names = mem_array(view->thread_count, sizeof(uint32_t));
	builder->shown_threads = mem_array(view->thread_count, sizeof(uint32_t));
	for (uint32_t id = 0; id < view->thread_count; id++) {
		view->thread_names[id] = name_thread(builder->profile, id);
		builder->shown_threads[id] = NO_ID;
		if (!thread_passes(builder, id))
			continue;

		struct thread_class *class = intern_item(&classes, class_of(builder, id).key);

		if (!class->thread_plus_one)
			class->thread_plus_one = id + 1;
		builder->shown_threads[id] = class->thread_plus_one - 1;
	}
}

struct view_builder *view_builder_create(struct view *view, struct profile *profile,
					 struct filter *filter)
{
	struct view_builder *builder = mem_zalloc(sizeof(*builder));

	*builder = (struct view_builder){ .view = view, .profile = profile, .filter = filter };
	view->profile = profile;
	view->inlining = filter->inlining;
	view->detail = filter->detail;
	view->details = filter->query.details;
	view->keeps_mangled = filter->keep_mangled;
	view->events = mem_array(profile->events.count, sizeof(*view->events));
	view->end_event = view->event_count = profile->events.count;
	vector_push(&view->nodes, (struct view_node){ NO_ID, NO_ID });
	if (filter_looks_at_paths(filter))
		vector_push(
			&builder->matches,
			(struct path_match){ .focused = !filter->patterns[FILTER_FOCUS].count });
	if (view->detail == VIEW_FLAT || view->detail == VIEW_FLAT_INCLUSIVE)
		builder->leaf_nodes = mem_array(profile->locations.count + 1, sizeof(uint32_t));
	frame_table_init(&builder->frames, view, filter);
	builder->inclusive.frames = &builder->frames;
	add_threads(builder);
	return builder;
}

void view_builder_destroy(struct view_builder *builder)
{
	if (!builder)
		return;
	frame_table_deinit(&builder->frames);
	inclusive_deinit(&builder->inclusive);
	child_index_free(&builder->child_index);
	vector_free(&builder->matches);
	free(builder->leaf_nodes);
	free(builder->shown_threads);
	free(builder);
}

static uint32_t node_of_bucket(struct view_builder *builder, const struct profile_bucket *bucket)
{
	uint32_t stack = bucket->key.stack;

	if (stack < FIRST_STACK_ID)
		return builder->view->stack_nodes.items[stack] =
			       node_of_empty_stack(builder, stack);
	return builder->view->detail == VIEW_STACKS ? node_of_stack(builder, stack)
						    : stack - FIRST_STACK_ID;
}

static void attach_bucket(struct view_builder *builder, uint32_t id)
{
	struct view *view = builder->view;
	const struct profile_bucket *bucket = &view->buckets[id];
	struct view_event *event = &view->events[bucket->key.event];

	if (builder->shown_threads[bucket->key.thread] == NO_ID)
		return;

	uint32_t node = node_of_bucket(builder, bucket);

	if (builder->matches.count) {
		struct path_match match = builder->matches.items[node];

		if (!match.focused || match.ignored)
			return;
		if (match.charged_node != ROOT_NODE)
			node = match.charged_node;
	}

	uint32_t owner = node;

	while (view->inlining != INLINING_NONE && !view_credits(view, view_frame_at(view, owner)))
		owner = view->nodes.items[owner].parent;
	vector_push(&event->buckets, (struct view_bucket){ id, node, owner });
	weight_add(&event->total, bucket->weight);
}

static struct error *check_wall(const struct profile *profile)
{
	vector_each (run, &profile->runs) {
		const char *input = profile_text(profile, profile->inputs.items[run->input].name);

		if (run->events.count && run->wall_parts != (WALL_HAS_CLOCK | WALL_HAS_WAITS))
			return error_new("%s lacks %s, which wall time is made of; record with "
					 "`--off-cpu -e cpu-clock`",
					 input,
					 run->wall_parts & WALL_HAS_WAITS ? "a clock's samples"
									  : "the waits");
	}
	return NULL;
}

static struct error *check_details(const struct view *view)
{
	uint32_t flags = 0;

	vector_each (event, &view->profile->events)
		flags |= event->flags;
	if (view->details & FIELD_BRANCH && !(flags & EVENT_HAS_BRANCHES))
		return error_new("the trace has no branches; record with -b");
	if (view->details & FIELDS_OF_ACCESS && !(flags & EVENT_HAS_ACCESSES))
		return error_new("the trace has no memory accesses; record with -d");
	return NULL;
}

static struct error *choose_events(struct view *view, const struct filter *filter)
{
	if (filter->query.makes_wall)
		TRY(check_wall(view->profile));
	if (query_selects_waits(&filter->query) && profile_event_with_waits(view->profile) == NO_ID)
		return error_new("the trace has no waits to choose from; record with --off-cpu");
	if (!filter->event)
		return NULL;
	TRY(profile_find_event(view->profile, filter->event, &view->first_event));
	view->end_event = view->first_event + 1;
	return NULL;
}

struct error *view_builder_finish(struct view_builder *builder)
{
	struct view *view = builder->view;
	const struct profile *profile = builder->profile;
	bool keeps_stacks = view->detail == VIEW_STACKS;

	TRY(check_details(view));
	TRY(choose_events(view, builder->filter));
	buckets_drop_index(&view->sums);
	vector_resize(&view->stack_nodes, profile->stacks.count);
	view->buckets = keeps_stacks ? profile->buckets.items : view->sums.items;
	for (size_t id = 0; id < (keeps_stacks ? profile->buckets.count : view->sums.count); id++)
		attach_bucket(builder, id);
	view->function_names = TAKE(builder->frames.names);
	return NULL;
}

struct error *view_init(struct view *view, struct profile *profile, struct filter *filter)
{
	AUTO(view_builder_destroy)
	struct view_builder *builder = view_builder_create(view, profile, filter);

	view_builder_add_samples(builder);
	return view_builder_finish(builder);
}

void view_deinit(struct view *view)
{
	for (size_t i = 0; i < view->event_count; i++) {
		vector_free(&view->events[i].buckets);
		intern_free(&view->events[i].inclusive);
	}
	free(view->events);
	free(view->thread_names);
	free(view->function_names);
	intern_free(&view->frames);
	vector_free(&view->nodes);
	vector_free(&view->stack_nodes);
	buckets_free(&view->sums);
}
