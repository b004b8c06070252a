// Walks the frames of one bucket of a view, from the innermost outwards.
#include "profile/view.h"

static bool is_inlined(const struct view *view, uint32_t node)
{
	return view_frame_at(view, node)->key.kind == FRAME_INLINED;
}

// A stack has one node for its real function, and beneath that one for each inlined function.
bool frame_iterator_next(struct frame_iterator *iterator, struct frame_location *out)
{
	const struct view *view = iterator->view;
	const struct profile_stack *stack = &view->profile->stacks.items[iterator->stack];
	uint32_t node = iterator->node;

	if (node == ROOT_NODE)
		return false;
	if (iterator->depth) {
		iterator->depth--;
	} else {
		for (uint32_t at = node; is_inlined(view, at); at = view->nodes.items[at].parent)
			iterator->depth++;
	}
	*out = (struct frame_location){ view_frame_at(view, node), stack->location,
					iterator->depth };
	iterator->node = view->nodes.items[node].parent;
	if (!iterator->depth && iterator->stack >= FIRST_STACK_ID)
		iterator->stack = stack->parent;
	return true;
}

struct frame_iterator view_frames_of(const struct view *view, const struct view_bucket *bucket)
{
	uint32_t stack = view_bucket_of(view, bucket)->key.stack;
	struct frame_iterator iterator = { view, view->stack_nodes.items[stack], .stack = stack };
	struct frame_location cut_off; // By --charge-to.

	while (iterator.node != bucket->node)
		frame_iterator_next(&iterator, &cut_off);
	return iterator;
}
