#include "record/pipeline/address_space.h"

#include <string.h>

void address_space_map(struct address_space *space, struct mapping added)
{
	if (added.start >= added.end)
		return;
	// The mappings from `first` up to `after` overlap the new one.
	size_t first = vector_count_up_to(&space->mappings, end, added.start);
	size_t after = vector_count_up_to(&space->mappings, start, added.end - 1);
	struct mapping replacements[3];
	size_t count = 0;

	if (first < after && space->mappings.items[first].start < added.start) {
		replacements[count] = space->mappings.items[first];
		replacements[count++].end = added.start;
	}
	replacements[count++] = added;
	if (first < after && space->mappings.items[after - 1].end > added.end) {
		struct mapping rest = space->mappings.items[after - 1];

		rest.offset += added.end - rest.start;
		rest.start = added.end;
		replacements[count++] = rest;
	}

	size_t following = space->mappings.count - after;

	vector_reserve(&space->mappings, first + count + following);
	struct mapping *gap = space->mappings.items + first;

	memmove(gap + count, space->mappings.items + after, following * sizeof(*gap));
	memcpy(gap, replacements, count * sizeof(*gap));
	space->mappings.count = first + count + following;
}

static struct mapping *if_holds(struct address_space *space, size_t index, uint64_t address)
{
	if (index >= space->mappings.count)
		return NULL;
	struct mapping *mapping = &space->mappings.items[index];

	return address >= mapping->start && address < mapping->end ? mapping : NULL;
}

struct mapping *address_space_find(struct address_space *space, uint64_t address)
{
	// A frame is usually in the same mapping as the one before it.
	if (!if_holds(space, space->last_found, address))
		space->last_found = vector_count_up_to(&space->mappings, end, address);
	return if_holds(space, space->last_found, address);
}

void address_space_copy(const struct address_space *from, struct address_space *to)
{
	vector_each (mapping, &from->mappings)
		vector_push(&to->mappings, *mapping)->segment = 0;
}

void address_space_clear(struct address_space *space)
{
	vector_free(&space->mappings);
}
