#include "profile/frame_table.h"

#include "profile/frame_names.h"
#include "profile/sources.h"

struct name_match {
	pattern_list *patterns;
	bool any;
};

static void match_name(void *context, const char *name)
{
	struct name_match *match = context;

	match->any |= patterns_match(match->patterns, name);
}

static bool function_matches(const struct frame_table *table, const struct frame *frame,
			     enum filter_kind kind)
{
	struct name_match match = { .patterns = &table->filter->patterns[kind] };

	frame_visit_names(table->view, frame, (struct name_visitor){ match_name, &match });
	return match.any;
}

static bool object_matches(const struct frame_table *table, const struct frame *frame,
			   enum filter_kind kind)
{
	return patterns_match(&table->filter->patterns[kind],
			      view_text(table->view, frame->key.object_name));
}

static bool frame_matches(const struct frame_table *table, const struct frame *frame,
			  enum filter_kind kind)
{
	if (!table->filter->patterns[kind].count)
		return false;

	bool by_object = object_matches(table, frame, kind);

	return function_matches(table, frame, kind) || by_object;
}

static void match_frame(const struct frame_table *table, struct frame *frame)
{
	const pattern_list *patterns = table->filter->patterns;
	bool dso = !patterns[FILTER_DSOS].count || object_matches(table, frame, FILTER_DSOS);
	bool symbol =
		!patterns[FILTER_SYMBOLS].count || function_matches(table, frame, FILTER_SYMBOLS);

	frame->picked = dso && symbol && frame->key.kind != FRAME_TRUNCATED;
	frame->focused = frame_matches(table, frame, FILTER_FOCUS);
	frame->ignored = frame_matches(table, frame, FILTER_IGNORE);
	frame->charged = frame_matches(table, frame, FILTER_CHARGE_TO);
	// An object that matches takes in all its inlined functions, and says nothing of rows.
	frame->is_asked_for = (patterns[FILTER_SYMBOLS].count && symbol) ||
			      (frame->charged && !object_matches(table, frame, FILTER_CHARGE_TO));
}

static uint32_t add_frame(struct frame_table *table, uint32_t object_name,
			  struct function_name name, enum frame_kind kind,
			  const struct profile_source *source)
{
	struct view *view = table->view;
	enum line_detail detail = table->filter->line_detail;
	uint32_t file = detail >= DETAIL_FILE ? label_file(&table->labels, source) : 0;
	uint32_t line = detail >= DETAIL_LINE ? label_line(&table->labels, source) : 0;
	size_t known = view->frames.count;
	uint32_t id = intern_id(&view->frames, { object_name, name.label, kind, file, line });

	if (id == known) {
		view->frames.items[id].plain_name = name.plain;
		view->frames.items[id].folded_names = name.folded;
		match_frame(table, &view->frames.items[id]);
	}
	return id;
}

uint32_t frame_table_placeholder(struct frame_table *table, enum placeholder placeholder)
{
	static const char *const texts[] = {
		[PLACEHOLDER_TRUNCATED] = "[truncated]",
		[PLACEHOLDER_LOST] = LOST_NAME,
		[PLACEHOLDER_MISSING] = "[missing frames]",
		[PLACEHOLDER_EMPTY] = UNKNOWN_NAME,
	};
	struct strings *strings = &table->view->profile->strings;
	bool is_native = placeholder == PLACEHOLDER_EMPTY &&
			 table->filter->query.frames == FRAMES_OF_SCRIPTS;
	uint32_t name = strings_add(strings, is_native ? NATIVE_CODE_NAME : texts[placeholder]);
	enum frame_kind kind =
		placeholder == PLACEHOLDER_TRUNCATED ? FRAME_TRUNCATED : FRAME_NATIVE;

	return add_frame(table, strings_add(strings, UNKNOWN_NAME),
			 (struct function_name){ .plain = name, .label = name }, kind, NULL);
}

static uint32_t add_function_frame(struct frame_table *table, uint32_t function,
				   const struct profile_source *source)
{
	uint32_t object = table->view->profile->functions.items[function].key.object;
	const struct profile_object *row = &table->view->profile->objects.items[object];
	uint32_t *known = &table->frames_plus_one[function];
	enum frame_kind kind = FRAME_NATIVE;

	if (*known && table->filter->line_detail == DETAIL_NONE)
		return *known - 1;
	if (object_is_kernel(row))
		kind = FRAME_KERNEL;
	else if (row->key.kind == OBJECT_JIT)
		kind = FRAME_JIT;
	else if (row->key.kind == OBJECT_SCRIPT)
		kind = FRAME_SCRIPT;
	*known = 1 + add_frame(table, table->object_names[object], table->names[function], kind,
			       source);
	return *known - 1;
}

static uint32_t add_inlined_frame(struct frame_table *table, const struct profile_source *source)
{
	return add_frame(table, table->object_names[source->key.object],
			 label_inlined(&table->labels, source), FRAME_INLINED, source);
}

static void add_frames_at(struct frame_table *table, uint32_t location)
{
	const struct profile *profile = table->view->profile;
	uint32_t function = profile->locations.items[location].function;
	uint32_t levels = profile->sources.count ? source_depth(profile, location) : 0;
	enum inlining inlining = table->view->inlining;
	uint32_t own = inlining >= INLINING_SHOWN || table->filter->at_call_sites || !levels
			       ? 0
			       : levels - 1;

	vector_push(&table->frame_lists,
		    add_function_frame(table, function,
				       levels ? source_at(profile, location, own) : NULL));
	for (uint32_t depth = 1; inlining != INLINING_NONE && depth < levels; depth++)
		vector_push(&table->frame_lists,
			    add_inlined_frame(table, source_at(profile, location, depth)));
}

void frame_table_expand(struct frame_table *table, uint32_t location, struct frame_range *out)
{
	out->first = table->frame_lists.count;
	if (location == NO_ID)
		vector_push(&table->frame_lists,
			    frame_table_placeholder(table, PLACEHOLDER_MISSING));
	else
		add_frames_at(table, location);
	out->count = table->frame_lists.count - out->first;
}

void frame_table_init(struct frame_table *table, struct view *view, struct filter *filter)
{
	struct profile *profile = view->profile;

	*table = (struct frame_table){
		.view = view,
		.filter = filter,
		.names = name_functions(profile, filter->keep_mangled),
		.object_names = mem_array(profile->objects.count, sizeof(uint32_t)),
		.frames_plus_one = mem_array(profile->functions.count, sizeof(uint32_t)),
		.ranges = mem_array(profile->locations.count + 1, sizeof(struct frame_range)),
	};
	source_labels_init(&table->labels, profile, table->names, filter->keep_mangled);
	for (uint32_t object = 0; object < profile->objects.count; object++)
		table->object_names[object] = name_object(profile, object);
}

void frame_table_deinit(struct frame_table *table)
{
	free(table->names);
	source_labels_deinit(&table->labels);
	free(table->object_names);
	free(table->frames_plus_one);
	free(table->ranges);
	vector_free(&table->frame_lists);
}
