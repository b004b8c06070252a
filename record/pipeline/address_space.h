// record/pipeline/address_space.h: the executable mappings of one process.
// The kernel reports no munmap: a mapping lasts until another one replaces it.
#pragma once

#include "base/vector.h"

struct object;

struct mapping {
	uint64_t start, end;
	uint64_t offset; // In the object, of `start`.
	uint64_t time;
	struct object *object; // NULL for anonymous memory.
	uint32_t segment; // The last one of the trace that described it.
};

static inline uint64_t mapping_offset_of(const struct mapping *mapping, uint64_t address)
{
	return address - mapping->start + mapping->offset;
}

// All zeros is an empty one.
struct address_space {
	VECTOR(struct mapping) mappings; // Sorted, and apart.
	size_t last_found;
};

void address_space_map(struct address_space *space, struct mapping added);
struct mapping *address_space_find(struct address_space *space, uint64_t address); // Or NULL.
void address_space_copy(const struct address_space *from, struct address_space *to);
void address_space_clear(struct address_space *space);
