// profile/view.h: a profile as it is shown: named frames, one tree of them, and the samples that
// pass the filters. Tables, call trees and exports all draw on it.
#pragma once

#include "profile/filter.h"
#include "profile/names.h"

enum frame_kind {
	FRAME_USER,
	FRAME_KERNEL,
	FRAME_JIT,
	FRAME_INLINED,
	FRAME_TRUNCATED, // Stands for the callers that an incomplete stack lacks.
};

// Frames are told apart by name, so that different builds of a program merge.
struct frame {
	struct {
		uint32_t object_name, label, kind;
		uint32_t file, line; // As texts; 0 unless they were asked for.
	} key;
	uint32_t plain_name;
	bool picked; // By --dsos and --symbols.
	bool focused, ignored, charged;
};

enum {
	ROOT_NODE // Above the outermost frames. It has no frame itself.
};

// A call path. A parent's id is less than its child's.
struct node {
	uint32_t parent, frame;
};

struct view_bucket {
	uint32_t bucket; // In the profile.
	uint32_t node; // Its innermost frame, after --charge-to. Never ROOT_NODE.
	uint32_t owner; // The node that is credited: that one, or the function it was inlined in.
};

struct view_event {
	VECTOR(struct view_bucket) buckets;
	struct weight total;
};

struct view {
	struct profile *profile;
	INTERN(struct frame) frames;
	VECTOR(struct node) nodes;
	enum inlining inlining;
	uint32_t thread_count, event_count; // A live profile may have gained more since.
	uint32_t *thread_names;
	struct view_event *events;
	uint32_t first_event, end_event; // Those to show.
};

// Borrows the profile, and adds names to its strings. Marks the filter's patterns that match.
// Lines and inlined frames are those that the profile's sources give.
// `view` must be all zeros.
MUST_USE struct error *view_init(struct view *view, struct profile *profile, struct filter *filter);
void view_deinit(struct view *view);

static inline const char *view_text(const struct view *view, uint32_t id)
{
	return profile_text(view->profile, id);
}

static inline const struct bucket *view_bucket_of(const struct view *view,
						  const struct view_bucket *bucket)
{
	return &view->profile->buckets.items[bucket->bucket];
}

static inline const struct frame *view_frame_at(const struct view *view, uint32_t node)
{
	return &view->frames.items[view->nodes.items[node].frame];
}

// Whether samples count as the frame's own, so that it can have a row.
static inline bool view_credits(const struct view *view, const struct frame *frame)
{
	return frame->key.kind != FRAME_INLINED || view->inlining == INLINING_CREDITED;
}
