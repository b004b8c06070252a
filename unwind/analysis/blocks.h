// unwind/analysis/blocks.h: the places where a function may start, in code that has no unwind data.
// They are found by decoding a whole region in order, so they do not depend on what was sampled.
#pragma once

#include "unwind/analysis/listing.h"

// Code that is called, or that the instruction before it does not simply run into.
struct block {
	uint64_t start; // Past any padding.
	uint64_t return_address; // Of the call just before it, which may never return; or 0.
	bool is_called; // By a direct call in the region.
	bool is_joined; // A branch ties it to the code before it.
	bool is_judged, starts_function; // For the user's verdict.
};

struct region {
	uint64_t key, end; // The key is its start.
	VECTOR(struct block) blocks; // By address.
};

// All zeros is empty.
struct regions {
	INTERN(struct region) table;
	size_t block_count;
};

// Lends the region that holds the address, or gives NULL if the address has unwind data or is not
// in code. Its blocks stay where they are until one of the next two is called.
const struct region *regions_find(struct regions *regions, struct listing *listing,
				  uint64_t address);
// Whether a direct call in its region goes to the address.
bool regions_have_call_to(struct regions *regions, struct listing *listing, uint64_t address);
void regions_free(struct regions *regions);
void regions_bound_memory(struct regions *regions); // Frees them if there are too many.

// The last block that starts at or before the address, or NULL.
struct block *region_block_at(const struct region *region, uint64_t address);
