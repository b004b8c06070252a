// profile/tree_paths.h: the samples behind a branch of a call tree, and a shortcut up a recursion.
//
// In a deep recursion with samples at every level, thousands of paths climb the same chain of nodes
// one behind the other. Stepping each would take quadratic time. So the innermost one carries the
// others for as long as they would see the same frames, and sets each down where it differs.
#pragma once

#include "profile/view.h"

// Samples that have been followed as far as one node of the view.
struct tree_path {
	uint32_t node, frame;
	struct weight weight; // With that of the paths that it carries.
	uint32_t next_carried; // An index plus one; 0 if it carries none.
	bool has_gathered;
};

struct carried_path {
	uint32_t depth; // Of the branch at which it is set down; 0 ends a list.
	uint32_t node; // Where it is then.
	struct weight weight;
};

typedef VECTOR(struct carried_path) carried_path_list;

// Takes the paths of one branch at that depth, in order of node. One of them picks up those that
// lie on its way to the root. Returns how many paths are left.
size_t tree_paths_gather(const struct view *view, struct tree_path *paths, size_t count,
			 uint32_t depth, carried_path_list *carried);
// Takes from a path the next one that is to be set down at that depth. NULL if there is none.
const struct carried_path *tree_path_set_down(struct tree_path *path, uint32_t depth,
					      const carried_path_list *carried);
