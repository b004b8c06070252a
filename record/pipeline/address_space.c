// The mappings are sorted and do not overlap. They are kept in short pages, so that adding one
// moves only its neighbours. A fork shares the pages, and a change copies only the one it touches.
#include "record/pipeline/address_space.h"

#include <string.h>

enum {
	FULL_PAGE = 128 // A page with more mappings is split in two.
};

struct mapping_page {
	size_t users; // Address spaces.
	VECTOR(struct mapping) mappings;
};

static struct mapping_page *page_create(const struct mapping *mappings, size_t count)
{
	struct mapping_page *page = mem_zalloc(sizeof(*page));

	page->users = 1;
	for (size_t i = 0; i < count; i++)
		vector_push(&page->mappings, mappings[i]);
	return page;
}

static void page_release(struct mapping_page *page)
{
	if (--page->users)
		return;
	vector_free(&page->mappings);
	free(page);
}

// Replaces the items from `first` up to `after` with `added_count` others.
#define SPLICE(vector, first, after, added, added_count)                                      \
	do {                                                                                  \
		size_t following = (vector)->count - (after);                                 \
                                                                                              \
		vector_reserve(vector, (first) + (added_count) + following);                  \
		memmove((vector)->items + (first) + (added_count), (vector)->items + (after), \
			following * sizeof(*(added)));                                        \
		memcpy((vector)->items + (first), added, (added_count) * sizeof(*(added)));   \
		(vector)->count = (first) + (added_count) + following;                        \
	} while (0)

static struct page_entry entry_of(struct mapping_page *page)
{
	return (struct page_entry){ vector_last(&page->mappings)->end, page };
}

static void page_map(struct mapping_page *page, struct mapping added)
{
	// The mappings from `first` up to `after` overlap the new one.
	size_t first = vector_count_up_to(&page->mappings, end, added.start);
	size_t after = vector_count_up_to(&page->mappings, start, added.end - 1);
	struct mapping replacements[3];
	size_t count = 0;

	if (first < after && page->mappings.items[first].start < added.start) {
		replacements[count] = page->mappings.items[first];
		replacements[count++].end = added.start;
	}
	replacements[count++] = added;
	if (first < after && page->mappings.items[after - 1].end > added.end) {
		struct mapping rest = page->mappings.items[after - 1];

		rest.offset += added.end - rest.start;
		rest.start = added.end;
		replacements[count++] = rest;
	}
	SPLICE(&page->mappings, first, after, replacements, count);
}

// Gives up the pages from `first` up to `after` for one page, not shared, with all their mappings.
static struct mapping_page *take_pages(struct address_space *space, size_t first, size_t after)
{
	if (after == first + 1 && space->pages.items[first].page->users == 1)
		return space->pages.items[first].page;
	struct mapping_page *merged = page_create(NULL, 0);

	for (size_t i = first; i < after; i++) {
		vector_each (mapping, &space->pages.items[i].page->mappings)
			vector_push(&merged->mappings, *mapping);
		page_release(space->pages.items[i].page);
	}
	return merged;
}

void address_space_map(struct address_space *space, struct mapping added)
{
	if (added.start >= added.end)
		return;
	size_t first = vector_count_up_to(&space->pages, end, added.start);

	if (first && first == space->pages.count)
		first--;
	size_t after = first + (first < space->pages.count);

	while (after < space->pages.count &&
	       space->pages.items[after].page->mappings.items[0].start < added.end)
		after++;
	struct mapping_page *page = take_pages(space, first, after);
	struct page_entry entries[2];
	size_t count = 1;

	page_map(page, added);
	if (page->mappings.count > FULL_PAGE) {
		size_t half = page->mappings.count / 2;

		entries[count++] = entry_of(
			page_create(page->mappings.items + half, page->mappings.count - half));
		page->mappings.count = half;
	}
	entries[0] = entry_of(page);
	if (after - first == count)
		memcpy(space->pages.items + first, entries, count * sizeof(*entries));
	else
		SPLICE(&space->pages, first, after, entries, count);
	space->last_found = NULL;
}

const struct mapping *address_space_peek(const struct address_space *space, uint64_t address)
{
	const struct mapping *found = space->last_found;

	// A frame is usually in the same mapping as the one before it.
	if (found && address >= found->start && address < found->end)
		return found;
	size_t index = vector_count_up_to(&space->pages, end, address);

	if (index == space->pages.count)
		return NULL;
	const struct mapping_page *page = space->pages.items[index].page;

	found = &page->mappings.items[vector_count_up_to(&page->mappings, end, address)];
	return address >= found->start ? found : NULL;
}

void address_space_neighbours(const struct address_space *space, uint64_t address,
			      const struct mapping **below, const struct mapping **above)
{
	const struct page_entry *pages = space->pages.items;
	size_t index = vector_count_up_to(&space->pages, page->mappings.items[0].start, address);

	*below = NULL;
	*above = index < space->pages.count ? pages[index].page->mappings.items : NULL;
	if (!index)
		return;
	const struct mapping_page *page = pages[index - 1].page;
	size_t count = vector_count_up_to(&page->mappings, start, address);

	*below = &page->mappings.items[count - 1];
	if (count < page->mappings.count)
		*above = *below + 1;
}

static void note_use(struct address_space *space, const struct mapping *mapping, uint64_t address)
{
	vector_each (use, &space->used) {
		if (use->start == mapping->start && use->time == mapping->time)
			return;
	}
	vector_push(&space->used, (struct mapping_use){ mapping->start, mapping->time, address });
}

const struct mapping *address_space_find(struct address_space *space, uint64_t address)
{
	const struct mapping *found = address_space_peek(space, address);

	if (!found || found == space->last_found)
		return found;
	if (space->tracks_use && (found->object || found->original))
		note_use(space, found, address);
	return space->last_found = found;
}

void address_space_track_use(struct address_space *space)
{
	space->tracks_use = true;
	space->used.count = space->checked_count = 0;
	space->last_found = NULL;
}

void address_space_list(const struct address_space *space, mapping_list *out)
{
	vector_each (entry, &space->pages) {
		vector_each (mapping, &entry->page->mappings)
			vector_push(out, *mapping);
	}
}

void address_space_copy(const struct address_space *from, struct address_space *to)
{
	vector_each (entry, &from->pages)
		vector_push(&to->pages, *entry)->page->users++;
}

void address_space_clear(struct address_space *space)
{
	vector_each (entry, &space->pages)
		page_release(entry->page);
	vector_free(&space->pages);
	vector_free(&space->used);
	space->checked_count = 0;
	space->last_found = NULL;
}

void address_space_each_object(const struct address_space *space, void (*visit)(struct object *))
{
	vector_each (entry, &space->pages) {
		vector_each (mapping, &entry->page->mappings) {
			if (mapping->object || mapping->original)
				visit(mapping->object ?: mapping->original);
		}
	}
}
