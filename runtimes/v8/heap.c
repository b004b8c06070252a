#include "runtimes/v8/heap.h"

#include <sys/param.h>

#include "base/utf8.h"

enum {
	WEAK_TAG = 2,
	MAP_TYPE = 12,
	MAX_BYTES = 16 << 20,
	MAX_STRING_PIECES = 256,
};

// The bits of a string's instance type.
enum {
	STRING_FORM = 7,
	STRING_SEQUENTIAL = 0,
	STRING_JOINED = 1,
	STRING_EXTERNAL = 2,
	STRING_SLICED = 3,
	STRING_THIN = 5,
	STRING_ONE_BYTE = 8,
	STRING_UNCACHED = 16,
	FIRST_OTHER_TYPE = 128,
};

// What follows depends on the form: the characters, or two words.
struct string_header {
	uint64_t map;
	uint32_t hash, length;
};

enum {
	STRING_FIRST = sizeof(struct string_header),
	STRING_SECOND = STRING_FIRST + V8_WORD,
};

bool v8_read(const struct v8_heap *heap, uint64_t object, uint64_t offset, void *out, size_t size)
{
	return v8_is_object(object) &&
	       runtime_read(heap->memory, object - V8_OBJECT_TAG + offset, out, size);
}

uint64_t v8_field(const struct v8_heap *heap, uint64_t object, uint64_t offset)
{
	uint64_t value;

	return v8_read(heap, object, offset, &value, sizeof(value)) ? value : 0;
}

uint64_t v8_element(const struct v8_heap *heap, uint64_t array, uint32_t index)
{
	if ((int64_t)index >= v8_integer(v8_field(heap, array, V8_ARRAY_LENGTH)))
		return 0;
	return v8_field(heap, array, V8_ARRAY_HEADER + (uint64_t)index * V8_WORD) &
	       ~(uint64_t)WEAK_TAG;
}

static int type_in_map(const struct v8_heap *heap, uint64_t map)
{
	uint16_t type;

	return v8_read(heap, map, MAP_TYPE, &type, sizeof(type)) ? type : -1;
}

static bool is_map(const struct v8_heap *heap, uint64_t object)
{
	return type_in_map(heap, v8_field(heap, object, 0)) == heap->layout.types[V8_MAP];
}

bool v8_is_map_of(struct v8_heap *heap, uint64_t map, enum v8_type type)
{
	if (!v8_is_object(map) || !heap->layout.types[type])
		return false;
	if (map == heap->maps[type])
		return true;
	if (type_in_map(heap, map) != heap->layout.types[type] || !is_map(heap, map))
		return false;
	heap->maps[type] = map;
	return true;
}

bool v8_is(struct v8_heap *heap, uint64_t object, enum v8_type type)
{
	return v8_is_map_of(heap, v8_field(heap, object, 0), type);
}

bool v8_read_bytes(struct v8_heap *heap, uint64_t array, byte_buffer *out)
{
	uint32_t length = v8_integer(v8_field(heap, array, V8_ARRAY_LENGTH));
	uint64_t map = v8_field(heap, array, 0);
	bool is_plain =
		v8_is_map_of(heap, map, V8_TRUSTED_BYTES) || v8_is_map_of(heap, map, V8_BYTES);
	uint32_t header = is_plain ? V8_ARRAY_HEADER : heap->layout.bytecode_header;

	if (length > MAX_BYTES || !(is_plain || v8_is_map_of(heap, map, V8_BYTECODE)))
		return false;
	vector_resize(out, length);
	return !length || v8_read(heap, array, header, out->items, length);
}

struct text_reader {
	const struct v8_heap *heap;
	unsigned pieces_left;
	v8_text *out;
};

struct span {
	uint64_t from, count;
};

static enum v8_text_result append_characters(struct text_reader *reader, uint64_t address,
					     bool is_one_byte, struct span span)
{
	v8_text *out = reader->out;
	size_t width = is_one_byte ? 1 : 2;

	vector_reserve(out, out->count + span.count);

	uint16_t *added = out->items + out->count;

	if (!runtime_read(reader->heap->memory, address + span.from * width, added,
			  span.count * width))
		return V8_TEXT_FAILED;
	for (size_t i = span.count; is_one_byte && i--;)
		added[i] = ((const uint8_t *)added)[i];
	out->count += span.count;
	return V8_TEXT_READ;
}

static uint32_t length_of(const struct v8_heap *heap, uint64_t string)
{
	struct string_header header;

	return v8_read(heap, string, 0, &header, sizeof(header)) ? header.length : 0;
}

// NOLINTNEXTLINE(misc-no-recursion): pieces_left bounds it.
static enum v8_text_result append(struct text_reader *reader, uint64_t string, struct span span)
{
	const struct v8_heap *heap = reader->heap;
	struct string_header header;

	if (!span.count)
		return V8_TEXT_READ;
	if (!reader->pieces_left)
		return V8_TEXT_NONE;
	reader->pieces_left--;
	if (!v8_read(heap, string, 0, &header, sizeof(header)))
		return V8_TEXT_FAILED;
	int type = type_in_map(heap, header.map);
	bool is_one_byte = type & STRING_ONE_BYTE;

	if (type < 0 || type >= FIRST_OTHER_TYPE || span.from + span.count > header.length)
		return V8_TEXT_FAILED;
	if ((type & STRING_FORM) == STRING_SEQUENTIAL)
		return append_characters(reader, string - V8_OBJECT_TAG + STRING_FIRST, is_one_byte,
					 span);
	uint64_t first = v8_field(heap, string, STRING_FIRST);

	switch (type & STRING_FORM) {
	case STRING_THIN:
		return append(reader, first, span);
	case STRING_SLICED:
		span.from += (uint32_t)v8_integer(v8_field(heap, string, STRING_SECOND));
		return append(reader, first, span);
	case STRING_EXTERNAL:
		if (type & STRING_UNCACHED)
			return V8_TEXT_NONE;
		return append_characters(reader, v8_field(heap, string, STRING_SECOND), is_one_byte,
					 span);
	case STRING_JOINED: {
		uint64_t split = length_of(heap, first);
		uint64_t in_first = span.from < split ? MIN(span.count, split - span.from) : 0;
		enum v8_text_result result =
			append(reader, first, (struct span){ span.from, in_first });

		if (result != V8_TEXT_READ)
			return result;
		return append(reader, v8_field(heap, string, STRING_SECOND),
			      (struct span){ span.from + in_first - split, span.count - in_first });
	}
	default:
		return V8_TEXT_FAILED;
	}
}

enum v8_text_result v8_read_text(struct v8_heap *heap, uint64_t string, size_t limit, v8_text *out)
{
	struct text_reader reader = { heap, MAX_STRING_PIECES, out };
	struct string_header header;

	if (!v8_read(heap, string, 0, &header, sizeof(header)))
		return V8_TEXT_FAILED;
	int type = type_in_map(heap, header.map);

	if (type == heap->layout.types[V8_ODDBALL])
		return V8_TEXT_NONE;
	if (type < 0 || type >= FIRST_OTHER_TYPE || !is_map(heap, header.map))
		return V8_TEXT_FAILED;
	if (header.length > limit)
		return V8_TEXT_NONE;
	return append(&reader, string, (struct span){ 0, header.length });
}

char *v8_read_name(struct v8_heap *heap, uint64_t string)
{
	SCOPED(vector_free) v8_text text = { 0 };
	enum v8_text_result result = v8_read_text(heap, string, MAX_SCRIPT_NAME, &text);
	byte_buffer name = { 0 };

	if (result == V8_TEXT_FAILED)
		return NULL;
	for (size_t i = 0; result == V8_TEXT_READ && i < text.count; i++) {
		uint32_t character = text.items[i];
		bool is_pair = (character & 0xfc00) == 0xd800 && i + 1 < text.count &&
			       (text.items[i + 1] & 0xfc00) == 0xdc00;

		if (is_pair)
			character =
				0x10000 + ((character & 0x3ff) << 10 | (text.items[++i] & 0x3ff));
		utf8_append(&name, character ?: 0xfffd);
	}
	vector_push(&name, '\0');
	return (char *)name.items;
}
