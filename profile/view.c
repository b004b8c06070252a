#include "profile/view.h"

#include "profile/source_labels.h"
#include "profile/sources.h"

// What the filters make of a call path.
struct path_match {
	bool focused, ignored;
	uint32_t charged_node; // ROOT_NODE if no frame matches.
	uint32_t owner;
};

// The frames that a location stands for, outermost first.
struct expansion {
	uint32_t first, count;
};

struct builder {
	struct view *view;
	struct profile *profile;
	struct filter *filter;

	struct function_name *names;
	struct source_labels labels;
	VECTOR(uint32_t) frame_lists;
	struct expansion *expansions; // By location.
	uint32_t *stack_nodes; // By stack; or by location, if callers are omitted.
	uint32_t *object_names; // By object.
	uint32_t *frames_plus_one; // By function, for frames that have no line.
	VECTOR(struct path_match) matches; // By node.
	struct child_index child_index;
};

static void builder_deinit(struct builder *builder)
{
	free(builder->names);
	source_labels_deinit(&builder->labels);
	vector_free(&builder->frame_lists);
	free(builder->expansions);
	free(builder->stack_nodes);
	free(builder->object_names);
	free(builder->frames_plus_one);
	vector_free(&builder->matches);
	child_index_free(&builder->child_index);
}

static bool function_matches(const struct builder *builder, const struct frame *frame,
			     enum filter_kind kind)
{
	pattern_list *patterns = &builder->filter->patterns[kind];
	bool by_label =
		patterns_match_function(patterns, view_text(builder->view, frame->key.label));

	if (frame->plain_name == frame->key.label)
		return by_label;
	return patterns_match(patterns, view_text(builder->view, frame->plain_name)) || by_label;
}

static bool object_matches(const struct builder *builder, const struct frame *frame,
			   enum filter_kind kind)
{
	return patterns_match(&builder->filter->patterns[kind],
			      view_text(builder->view, frame->key.object_name));
}

static bool frame_matches(const struct builder *builder, const struct frame *frame,
			  enum filter_kind kind)
{
	if (!builder->filter->patterns[kind].count)
		return false;

	bool by_object = object_matches(builder, frame, kind);

	return function_matches(builder, frame, kind) || by_object;
}

static void match_frame(const struct builder *builder, struct frame *frame)
{
	const pattern_list *patterns = builder->filter->patterns;
	bool dso = !patterns[FILTER_DSOS].count || object_matches(builder, frame, FILTER_DSOS);
	bool symbol =
		!patterns[FILTER_SYMBOLS].count || function_matches(builder, frame, FILTER_SYMBOLS);

	frame->picked = dso && symbol && frame->key.kind != FRAME_TRUNCATED;
	frame->focused = frame_matches(builder, frame, FILTER_FOCUS);
	frame->ignored = frame_matches(builder, frame, FILTER_IGNORE);
	frame->charged = frame_matches(builder, frame, FILTER_CHARGE_TO);
}

static uint32_t add_frame(struct builder *builder, uint32_t object_name, struct function_name name,
			  enum frame_kind kind, const struct source *source)
{
	struct view *view = builder->view;
	enum line_detail detail = builder->filter->line_detail;
	uint32_t file = detail >= DETAIL_FILE ? label_file(&builder->labels, source) : 0;
	uint32_t line = detail >= DETAIL_LINE ? label_line(&builder->labels, source) : 0;
	size_t known = view->frames.count;
	uint32_t id = intern_id(&view->frames, { object_name, name.label, kind, file, line });

	if (id == known) {
		view->frames.items[id].plain_name = name.plain;
		match_frame(builder, &view->frames.items[id]);
	}
	return id;
}

static uint32_t add_placeholder(struct builder *builder, const char *text, enum frame_kind kind)
{
	struct strings *strings = &builder->profile->strings;
	uint32_t name = strings_add(strings, text);

	return add_frame(builder, strings_add(strings, UNKNOWN_NAME),
			 (struct function_name){ name, name }, kind, NULL);
}

static uint32_t add_function_frame(struct builder *builder, uint32_t function,
				   const struct source *source)
{
	uint32_t object = builder->profile->functions.items[function].key.object;
	const struct profile_object *row = &builder->profile->objects.items[object];
	uint32_t *known = &builder->frames_plus_one[function];
	enum frame_kind kind = FRAME_USER;

	if (*known && builder->filter->line_detail == DETAIL_NONE)
		return *known - 1;
	if (object_is_kernel(row))
		kind = FRAME_KERNEL;
	else if (row->key.kind == OBJECT_JIT)
		kind = FRAME_JIT;
	*known = 1 + add_frame(builder, builder->object_names[object], builder->names[function],
			       kind, source);
	return *known - 1;
}

static uint32_t add_inlined_frame(struct builder *builder, const struct source *source)
{
	return add_frame(builder, builder->object_names[source->key.object],
			 label_inlined(&builder->labels, source), FRAME_INLINED, source);
}

static void add_frames_at(struct builder *builder, uint32_t location)
{
	const struct profile *profile = builder->profile;
	uint32_t function = profile->locations.items[location].function;
	uint32_t levels = profile->sources.count ? source_depth(profile, location) : 0;
	bool shows_inlined = builder->view->inlining != INLINING_NONE;
	uint32_t own = shows_inlined || builder->filter->at_call_sites || !levels ? 0 : levels - 1;

	vector_push(&builder->frame_lists,
		    add_function_frame(builder, function,
				       levels ? source_at(profile, location, own) : NULL));
	for (uint32_t depth = 1; shows_inlined && depth < levels; depth++)
		vector_push(&builder->frame_lists,
			    add_inlined_frame(builder, source_at(profile, location, depth)));
}

static struct expansion expand(struct builder *builder, uint32_t location)
{
	struct expansion *expansion = &builder->expansions[location];

	if (!expansion->count) {
		expansion->first = builder->frame_lists.count;
		add_frames_at(builder, location);
		expansion->count = builder->frame_lists.count - expansion->first;
	}
	return *expansion;
}

static uint32_t add_node(struct builder *builder, uint32_t parent, uint32_t frame_id)
{
	uint32_t id = child_index_child(&builder->child_index, parent, frame_id,
					builder->view->nodes.count);

	if (id == builder->view->nodes.count) {
		const struct frame *frame = &builder->view->frames.items[frame_id];
		struct path_match match = builder->matches.items[parent];

		match.focused |= frame->focused;
		match.ignored |= frame->ignored;
		if (frame->charged)
			match.charged_node = id;
		vector_push(&builder->view->nodes, (struct node){ parent, frame_id });
		if (view_credits(builder->view, frame))
			match.owner = id;
		vector_push(&builder->matches, match);
	}
	return id;
}

// Roots get their nodes on demand, so that a profile with whole stacks has no [truncated] frame.
static uint32_t node_of_stack(struct builder *builder, uint32_t stack)
{
	if (stack >= FIRST_STACK_ID)
		return builder->stack_nodes[stack];
	if (stack < ROOT_STACK_TRUNCATED)
		return ROOT_NODE;
	if (stack == ROOT_LOST)
		return add_node(builder, ROOT_NODE, add_placeholder(builder, "[lost]", FRAME_USER));
	return add_node(builder, ROOT_NODE,
			add_placeholder(builder, "[truncated]", FRAME_TRUNCATED));
}

static uint32_t add_stack(struct builder *builder, const struct stack *stack)
{
	uint32_t node = node_of_stack(builder, stack->parent);

	if (stack->location == NO_ID)
		return add_node(builder, node,
				add_placeholder(builder, "[missing frames]", FRAME_USER));

	struct expansion frames = expand(builder, stack->location);

	for (uint32_t i = 0; i < frames.count; i++)
		node = add_node(builder, node, builder->frame_lists.items[frames.first + i]);
	return node;
}

static uint32_t node_without_callers(struct builder *builder, uint32_t stack)
{
	struct stack alone = { ROOT_COMPLETE, builder->profile->stacks.items[stack].location, 1,
			       ROOT_COMPLETE };

	if (alone.location == NO_ID)
		return add_stack(builder, &alone);

	uint32_t *node = &builder->stack_nodes[alone.location];

	return *node = *node ?: add_stack(builder, &alone);
}

static void build_tree(struct builder *builder)
{
	struct profile *profile = builder->profile;
	bool omits_callers = builder->filter->omits_callers;

	builder->names = name_functions(profile, builder->filter->keep_mangled);
	source_labels_init(&builder->labels, profile, builder->names,
			   builder->filter->keep_mangled);
	builder->expansions = mem_array(profile->locations.count, sizeof(*builder->expansions));
	builder->stack_nodes = mem_array(
		omits_callers ? profile->locations.count : profile->stacks.count, sizeof(uint32_t));
	builder->frames_plus_one = mem_array(profile->functions.count, sizeof(uint32_t));
	builder->object_names = mem_array(profile->objects.count, sizeof(uint32_t));
	for (uint32_t object = 0; object < profile->objects.count; object++)
		builder->object_names[object] = name_object(profile, object);

	vector_push(&builder->view->nodes, (struct node){ NO_ID, NO_ID });
	vector_push(
		&builder->matches,
		(struct path_match){ .focused = !builder->filter->patterns[FILTER_FOCUS].count });
	for (size_t i = FIRST_STACK_ID; !omits_callers && i < profile->stacks.count; i++)
		builder->stack_nodes[i] = add_stack(builder, &profile->stacks.items[i]);
}

static bool thread_passes(const struct builder *builder, uint32_t id)
{
	const struct profile_thread *thread = &builder->profile->threads.items[id];
	const char *name = view_text(builder->view, builder->view->thread_names[id]);
	pattern_list *comms = &builder->filter->patterns[FILTER_COMMS];

	return (!comms->count || patterns_match(comms, name)) &&
	       ranges_allow(&builder->filter->pids, thread->key.pid) &&
	       ranges_allow(&builder->filter->tids, thread->key.tid);
}

static void add_cell(struct builder *builder, uint32_t id)
{
	const struct bucket *bucket = &builder->profile->buckets.items[id];
	struct view_event *event = &builder->view->events[bucket->key.event];
	bool is_alone = builder->filter->omits_callers && bucket->key.stack >= FIRST_STACK_ID;
	uint32_t node = is_alone ? node_without_callers(builder, bucket->key.stack)
				 : node_of_stack(builder, bucket->key.stack);

	if (bucket->key.stack < FIRST_STACK_ID && bucket->key.stack != ROOT_LOST)
		node = add_node(builder, node, add_placeholder(builder, UNKNOWN_NAME, FRAME_USER));

	struct path_match match = builder->matches.items[node];

	if (!match.focused || match.ignored)
		return;
	if (match.charged_node != ROOT_NODE)
		node = match.charged_node;
	vector_push(&event->buckets,
		    (struct view_bucket){ id, node, builder->matches.items[node].owner });
	weight_add(&event->total, bucket->weight);
}

static void add_cells(struct builder *builder)
{
	struct profile *profile = builder->profile;
	struct view *view = builder->view;
	AUTO(free) bool *passes = mem_array(profile->threads.count, sizeof(*passes));

	view->thread_count = profile->threads.count;
	view->thread_names = mem_array(view->thread_count, sizeof(*view->thread_names));
	for (uint32_t thread = 0; thread < profile->threads.count; thread++) {
		view->thread_names[thread] = name_thread(profile, thread);
		passes[thread] = thread_passes(builder, thread);
	}
	for (uint32_t bucket = 0; bucket < profile->buckets.count; bucket++) {
		if (passes[profile->buckets.items[bucket].key.thread])
			add_cell(builder, bucket);
	}
}

struct error *view_init(struct view *view, struct profile *profile, struct filter *filter)
{
	SCOPED(builder_deinit)
	struct builder builder = { .view = view, .profile = profile, .filter = filter };

	view->profile = profile;
	view->inlining = filter->inlining;
	view->events = mem_array(profile->events.count, sizeof(*view->events));
	view->end_event = view->event_count = profile->events.count;
	if (filter->event) {
		TRY(profile_find_event(profile, filter->event, &view->first_event));
		view->end_event = view->first_event + 1;
	}
	build_tree(&builder);
	add_cells(&builder);
	return NULL;
}

void view_deinit(struct view *view)
{
	for (size_t i = 0; i < view->event_count; i++)
		vector_free(&view->events[i].buckets);
	free(view->events);
	free(view->thread_names);
	intern_free(&view->frames);
	vector_free(&view->nodes);
}
