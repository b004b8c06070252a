// base/child_index.h: finds a tree node's child by its label. The nodes are the caller's, with
// dense ids.
//
// Most nodes of a call tree have one child, so the first is kept with its parent and only the rest
// are hashed: that spares a cache miss for nearly every node. All zeros is a tree with no edges.
#pragma once

#include "base/intern.h"

struct child_index_first {
	uint32_t label, child;
};

struct child_index_later {
	struct {
		uint32_t parent, label;
	} key;
	uint32_t child;
};

struct child_index {
	VECTOR(struct child_index_first) first; // By parent.
	INTERN(struct child_index_later) later;
};

// Returns the child with this label. If there is none, `fresh` becomes it; that must not be 0.
uint32_t child_index_child(struct child_index *child_index, uint32_t parent, uint32_t label,
			   uint32_t fresh);
void child_index_free(struct child_index *child_index);
