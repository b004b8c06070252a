#include "profile/tree_paths.h"

#include <sys/param.h>

// A node and all its ancestors, innermost first, and last ROOT_NODE.
typedef VECTOR(uint32_t) node_chain;

// For each position, how many frames from there on equal those from the start (the Z algorithm).
static uint32_t *match_lengths(const struct view *view, const node_chain *chain)
{
	uint32_t *lengths = mem_array(chain->count, sizeof(*lengths));
	const struct view_node *nodes = view->nodes.items;
	size_t end = chain->count - 1;

	// The frames from `left` up to `right` are known to match.
	for (size_t at = 1, left = 0, right = 0; at < end; at++) {
		size_t length = at < right ? MIN(right - at, lengths[at - left]) : 0;

		while (at + length < end &&
		       nodes[chain->items[length]].frame == nodes[chain->items[at + length]].frame)
			length++;
		lengths[at] = length;
		if (at + length > right) {
			left = at;
			right = at + length;
		}
	}
	return lengths;
}

static int compare_depths(const void *left, const void *right)
{
	return COMPARE(((const struct carried_path *)left)->depth,
		       ((const struct carried_path *)right)->depth);
}

size_t tree_paths_gather(const struct view *view, struct tree_path *paths, size_t count,
			 uint32_t depth, carried_path_list *carried)
{
	SCOPED(vector_free) node_chain chain = { 0 };
	struct tree_path *carrier = paths + count - 1;
	size_t first = carried->count, kept = 0;

	while (carrier > paths && carrier->has_gathered)
		carrier--;
	if (carrier == paths)
		return count;
	for (uint32_t node = carrier->node; *vector_push(&chain, node) != ROOT_NODE;)
		node = view->nodes.items[node].parent;
	AUTO(free) uint32_t *lengths = match_lengths(view, &chain);
	size_t at = chain.count - 1;

	for (struct tree_path *path = paths; path < paths + count; path++) {
		while (at && chain.items[at] < path->node)
			at--;
		if (at && chain.items[at] == path->node && !path->next_carried) {
			vector_push(carried, (struct carried_path){ depth + lengths[at],
								    chain.items[at + lengths[at]],
								    path->weight });
			weight_add(&carrier->weight, path->weight);
			continue;
		}
		if (path == carrier) {
			path->has_gathered = true;
			path->next_carried = carried->count > first ? first + 1 : 0;
		}
		paths[kept++] = *path;
	}
	if (carried->count > first) {
		qsort(carried->items + first, carried->count - first, sizeof(*carried->items),
		      compare_depths);
		vector_push(carried, (struct carried_path){ 0 });
	}
	return kept;
}

const struct carried_path *tree_path_set_down(struct tree_path *path, uint32_t depth,
					      const carried_path_list *carried)
{
	if (!path->next_carried || carried->items[path->next_carried - 1].depth != depth)
		return NULL;
	const struct carried_path *next = &carried->items[path->next_carried - 1];

	path->weight.samples -= next->weight.samples;
	path->weight.period -= next->weight.period;
	path->next_carried = next[1].depth ? path->next_carried + 1 : 0;
	return next;
}
