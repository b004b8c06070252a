// profile/view.h: a profile as it is shown: named frames, one tree of them, and the samples that
// pass the filters. Tables, call trees and exports all draw on it.
#pragma once

#include "profile/filter.h"
#include "profile/names.h"

enum frame_kind {
	FRAME_NATIVE, // In user space.
	FRAME_KERNEL,
	FRAME_JIT, // Compiled at run time.
	FRAME_INLINED,
	FRAME_TRUNCATED, // Stands for the callers that an incomplete stack lacks.
	FRAME_SCRIPT, // Python, Java or JavaScript, as its runtime named it.
};

// Frames are told apart by name, so that different builds of a program merge.
struct frame {
	struct {
		uint32_t object_name, label, kind;
		uint32_t file, line; // As texts; 0 unless they were asked for.
	} key;
	uint32_t plain_name, folded_names; // As in struct function_name.
	bool picked; // By --dsos and --symbols.
	bool focused, ignored, charged;
	bool is_asked_for; // By --symbols or --charge-to, so it has a row even if it is inlined.
};

enum {
	ROOT_NODE // Above the outermost frames. It has no frame itself.
};

// A call path. A parent's id is less than its child's.
struct view_node {
	uint32_t parent, frame;
};

struct view_bucket {
	uint32_t bucket; // In the view's `buckets`.
	uint32_t node; // Its innermost frame, after --charge-to. Never ROOT_NODE.
	uint32_t owner; // The node that is credited: that one, or the function it was inlined in.
};

// The samples of one context that have a frame anywhere in their stacks. The frame stands for all
// those that the query does not tell from it.
struct inclusive_weight {
	struct {
		uint32_t thread, cpu_plus_one, wait, frame;
	} key;
	struct weight weight;
};

struct view_event {
	VECTOR(struct view_bucket) buckets;
	INTERN(struct inclusive_weight) inclusive; // Only for VIEW_FLAT_INCLUSIVE.
	struct weight total;
};

struct view {
	struct profile *profile;
	INTERN(struct frame) frames;
	VECTOR(struct view_node) nodes;
	enum inlining inlining;
	enum view_detail detail;
	const struct profile_bucket *buckets; // The profile's for VIEW_STACKS, or else `sums`.
	struct buckets sums; // A key's stack is a root, or else FIRST_STACK_ID plus a node.
	VECTOR(uint32_t) stack_nodes; // By stack.
	uint32_t thread_count, event_count; // A live profile may have gained more since.
	uint32_t *thread_names;
	struct function_name *function_names;
	bool keeps_mangled;
	unsigned details; // The query's.
	struct view_event *events;
	uint32_t first_event, end_event; // Those to show.
};

// Borrows the profile, and adds names to its strings. Marks the filter's patterns that match.
// Lines and inlined frames are those that the profile's sources give.
// `view` must be all zeros.
MUST_USE struct error *view_init(struct view *view, struct profile *profile, struct filter *filter);
void view_deinit(struct view *view);

// The same in steps, for a profile that holds one segment at a time. Not for VIEW_STACKS.
struct view_builder;
struct view_builder *view_builder_create(struct view *view, struct profile *profile,
					 struct filter *filter);
void view_builder_add_samples(struct view_builder *builder); // Those that the profile holds now.
MUST_USE struct error *view_builder_finish(struct view_builder *builder);
void view_builder_destroy(struct view_builder *builder);
DEFINE_AUTO(struct view_builder *, view_builder_destroy);

struct frame_location {
	const struct frame *frame;
	uint32_t location; // NO_ID for a placeholder such as [truncated].
	uint32_t depth; // Of inlining: 0 is the real function.
};

struct frame_iterator {
	const struct view *view;
	uint32_t node, stack; // Of the next frame.
	uint32_t depth; // Of the last one.
};

// Gives the frames that are shown for a bucket, innermost first. Needs VIEW_STACKS.
struct frame_iterator view_frames_of(const struct view *view, const struct view_bucket *bucket);
bool frame_iterator_next(struct frame_iterator *iterator, struct frame_location *out);

static inline const char *view_text(const struct view *view, uint32_t id)
{
	return profile_text(view->profile, id);
}

static inline const struct profile_bucket *view_bucket_of(const struct view *view,
							  const struct view_bucket *bucket)
{
	return &view->buckets[bucket->bucket];
}

static inline const struct frame *view_frame_at(const struct view *view, uint32_t node)
{
	return &view->frames.items[view->nodes.items[node].frame];
}

// Whether samples count as the frame's own, so that it can have a row.
static inline bool view_credits(const struct view *view, const struct frame *frame)
{
	return frame->key.kind != FRAME_INLINED || view->inlining == INLINING_CREDITED ||
	       frame->is_asked_for;
}
