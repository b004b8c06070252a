// report/table/draw_tree.h: a call tree as text. Only a fork indents, so that a long chain of calls
// runs down the page rather than across it.
#pragma once

#include "base/output.h"
#include "profile/tree.h"

// Returns the number of lines. Shares are of `whole`.
size_t tree_draw(const call_tree *tree, const struct view *view, uint32_t event,
		 const struct output *output);
