#include "record/pipeline/copied_text.h"

#include <sys/param.h>
#include <unistd.h>

#include "os/procfs.h"

enum {
	PAGE = 4096,
	CHUNK = 64 * PAGE
};

static struct object *file_behind(const struct mapping *mapping)
{
	struct object *object = mapping ? mapping->object ?: mapping->original : NULL;

	return object && object->kind == OBJECT_FILE ? object : NULL;
}

void copied_text_find_original(struct address_space *space, struct mapping *added)
{
	// A process that we attached to has replaced its text already, and shows only the rest.
	const uint64_t addresses[] = { added->start, added->end - 1, added->start - 1 };

	for (size_t i = 0; i < ARRAY_SIZE(addresses) && !added->original; i++) {
		const struct mapping *mapping = address_space_peek(space, addresses[i]);

		added->original = file_behind(mapping);
		if (added->original)
			added->offset = mapping_offset_of(mapping, added->start);
	}
}

// A mapping shows zeros past the end of its file. Returns how much of it the file covers.
static size_t read_original(const struct mapping *copy, uint64_t address, uint8_t *out, size_t size)
{
	const struct binary *binary = copy->original->binary;
	ssize_t got =
		binary ? pread(binary->file->fd, out, size, mapping_offset_of(copy, address)) : 0;

	if (got <= 0)
		return 0;
	memset(out + got, 0, size - got);
	return roundup(got, PAGE);
}

static void map_as_file(struct address_space *space, struct mapping copy, uint64_t start,
			uint64_t end)
{
	copy.offset = mapping_offset_of(&copy, start);
	copy.start = start;
	copy.end = end;
	copy.object = copy.original;
	address_space_map(space, copy);
}

// Zeros prove nothing: a page that the program has yet to fill holds them too.
static bool is_copy_of(const uint8_t *page, const uint8_t *original)
{
	static const uint8_t zeros[PAGE];

	return memcmp(page, original, PAGE) == 0 && memcmp(page, zeros, PAGE) != 0;
}

void copied_text_compare(struct objects *objects, struct address_space *space, struct mapping copy,
			 uint32_t tid)
{
	AUTO(free) uint8_t *in_file = mem_resize(NULL, CHUNK, 1);
	AUTO(free) uint8_t *in_memory = mem_resize(NULL, CHUNK, 1);
	uint64_t equal_from = copy.start, at = copy.start;

	objects_load(objects, copy.original);
	address_space_map(space, (struct mapping){ copy.start, copy.end, .time = copy.time });
	for (size_t size = CHUNK; at < copy.end && size == CHUNK;) {
		size = read_original(&copy, at, in_file, MIN(CHUNK, copy.end - at));
		size = procfs_read_memory(tid, at, in_memory, size);
		for (size_t page = 0; page + PAGE <= size; page += PAGE, at += PAGE) {
			if (is_copy_of(in_memory + page, in_file + page))
				continue;
			map_as_file(space, copy, equal_from, at);
			equal_from = at + PAGE;
		}
	}
	map_as_file(space, copy, equal_from, at);
}
