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
	// The file that anonymous memory may be a copy of. Once that is proven, it is `object` too.
	struct object *original;
};

typedef VECTOR(struct mapping) mapping_list;

static inline uint64_t mapping_offset_of(const struct mapping *mapping, uint64_t address)
{
	return address - mapping->start + mapping->offset;
}

struct mapping_page;

struct page_entry {
	uint64_t end; // Of the page's last mapping.
	struct mapping_page *page;
};

// A mapping, by its start and time, and the first address that was looked up in it.
struct mapping_use {
	uint64_t start, time, address;
};

// All zeros is an empty one.
struct address_space {
	VECTOR(struct page_entry) pages; // In order of address. None is empty.
	const struct mapping *last_found;

	bool tracks_use;
	VECTOR(struct mapping_use) used;
	size_t checked_count; // How many of those the owner has dealt with.
};

void address_space_map(struct address_space *space, struct mapping added);
// Lends the mapping until the space changes. NULL if nothing is mapped there.
const struct mapping *address_space_find(struct address_space *space, uint64_t address);
// The same, but it does not count as a use.
const struct mapping *address_space_peek(const struct address_space *space, uint64_t address);
// The last mapping that starts at or below the address, and the first above it. Each may be NULL.
void address_space_neighbours(const struct address_space *space, uint64_t address,
			      const struct mapping **below, const struct mapping **above);
// Empties `used`, which then gets each mapping of a file or its copy when it is first found.
void address_space_track_use(struct address_space *space);
void address_space_list(const struct address_space *space, mapping_list *out);
void address_space_copy(const struct address_space *from, struct address_space *to);
void address_space_clear(struct address_space *space);

static inline bool address_space_is_empty(const struct address_space *space)
{
	return !space->pages.count;
}

// Calls `visit` with each object that a mapping points at.
void address_space_each_object(const struct address_space *space, void (*visit)(struct object *));
