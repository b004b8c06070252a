// report/html/page_source.h: the annotations of an event's hottest functions.
#pragma once

#include "report/html/page_tree.h"

// Writes into the object that is open.
void page_source_write(struct document *document, const struct page_tree *tree, uint32_t event);
