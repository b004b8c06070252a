// report/html/page_tree.h: the functions and the call tree of a page. They hold only what its
// samples reach, so nothing that was filtered out is in the file.
#pragma once

#include "report/html/document.h"

// One row of the page's table, whether it was inlined or called.
struct page_function {
	struct {
		uint32_t object_name, label;
	} key;
	const struct frame *frame; // One that is not inlined, if there is any.
};

struct page_tree {
	const struct view *view;
	uint32_t *ids; // The page's node for each of the view's that is used, in preorder.
	uint32_t count; // Of the page's nodes, with the root.
	INTERN(struct page_function) functions;
};

void page_tree_init(struct page_tree *tree, const struct view *view);
void page_tree_deinit(struct page_tree *tree);

// First say which of the view's nodes are used. Writing the tree then gives them their ids.
void page_tree_use(struct page_tree *tree, uint32_t node);
void page_tree_write(struct page_tree *tree, struct document *document);

uint32_t page_tree_function(const struct page_tree *tree, const struct frame *frame); // Or NO_ID.
