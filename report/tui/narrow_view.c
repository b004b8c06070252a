#include "report/tui/narrow_view.h"

#include <string.h>

// It has a row unless --dsos or --symbols leaves some frame out.
static uint32_t add_native_code_frame(struct view *view)
{
	struct strings *strings = &view->profile->strings;
	uint32_t name = strings_add(strings, NATIVE_CODE_NAME);
	struct frame added = { .key = { strings_add(strings, UNKNOWN_NAME), name, FRAME_NATIVE },
			       .plain_name = name,
			       .picked = true };

	vector_each (frame, &view->frames)
		added.picked &= frame->picked || frame->key.kind == FRAME_TRUNCATED;
	view->frames.items[view->frames.count] = added;
	return view->frames.count++;
}

static bool is_native(const struct view *view, const struct frame *frame)
{
	return frame->key.kind != FRAME_SCRIPT && frame->key.kind != FRAME_TRUNCATED &&
	       strcmp(view_text(view, frame->key.label), LOST_NAME) != 0;
}

// A native node becomes a twin of the script's node above it, or else [native code]. Rows and trees
// join nodes by their frames, so no bucket has to move.
static void hide_native_frames(struct view *view)
{
	uint32_t native_code = add_native_code_frame(view);
	struct view_node *nodes = view->nodes.items;

	for (uint32_t id = ROOT_NODE + 1; id < view->nodes.count; id++) {
		struct view_node *node = &nodes[id];

		if (node->parent != ROOT_NODE && nodes[node->parent].frame == native_code)
			node->parent = nodes[node->parent].parent;
		if (!is_native(view, view_frame_at(view, id)))
			continue;
		if (node->parent != ROOT_NODE &&
		    view_frame_at(view, node->parent)->key.kind == FRAME_SCRIPT)
			*node = nodes[node->parent];
		else
			node->frame = native_code;
	}
}

static void pick_object(struct view *view, const char *object)
{
	vector_each (frame, &view->frames)
		frame->picked &= strcmp(object, view_text(view, frame->key.object_name)) == 0;
}

static void copy_buckets(struct view_event *out, const struct view *whole, uint32_t event,
			 const struct view_zoom *zoom)
{
	vector_each (shown, &whole->events[event].buckets) {
		const struct profile_bucket *bucket = view_bucket_of(whole, shown);

		if (zoom->has_thread &&
		    whole->profile->threads.items[bucket->key.thread].key.tid != zoom->tid)
			continue;
		vector_push(&out->buckets, *shown);
		weight_add(&out->total, bucket->weight);
	}
}

void narrow_view_init(struct view *narrow, const struct view *whole, uint32_t event,
		      const struct view_zoom *zoom)
{
	*narrow = *whole;
	narrow->first_event = event;
	narrow->events = mem_array(event + 1, sizeof(*narrow->events));
	copy_buckets(&narrow->events[event], whole, event, zoom);
	narrow->nodes.items =
		mem_copy(whole->nodes.items, whole->nodes.count * sizeof(struct view_node));
	// With room for [native code].
	narrow->frames.items = mem_array(whole->frames.count + 1, sizeof(struct frame));
	for (size_t i = 0; i < whole->frames.count; i++)
		narrow->frames.items[i] = whole->frames.items[i];
	if (zoom->hides_native)
		hide_native_frames(narrow);
	if (zoom->object)
		pick_object(narrow, zoom->object);
}

void narrow_view_deinit(struct view *narrow)
{
	if (narrow->events)
		vector_free(&narrow->events[narrow->first_event].buckets);
	free(narrow->events);
	free(narrow->nodes.items);
	free(narrow->frames.items);
}
