// record/pipeline/copied_text.h: recognizes a file's code in anonymous memory. Some programs put a
// copy of their text in its place, to have it on huge pages.
#pragma once

#include "record/pipeline/address_space.h"
#include "record/pipeline/objects.h"

// For anonymous memory that is about to be mapped: if it replaces or continues a file's code, sets
// its `original` and its offset in that.
void copied_text_find_original(struct address_space *space, struct mapping *added);

// Compares such a mapping with its original. The pages that are equal become the file's code, and
// the others plain anonymous memory.
void copied_text_compare(struct objects *objects, struct address_space *space, struct mapping copy,
			 uint32_t tid);
