// base/cursor.h: reads little-endian values from untrusted bytes.
//
// Once a read has passed the end, `overrun` stays set and every later read gives zero. Decode a
// whole record, then test `overrun` once, before any value is used as a size or an index.
#pragma once

#include <endian.h>
#include <string.h>

#include "base/bytes.h"

struct cursor {
	const uint8_t *data;
	size_t size, pos;
	bool overrun;
};

static inline struct cursor cursor_over(struct bytes bytes)
{
	return (struct cursor){ .data = bytes.data, .size = bytes.size };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->overrun ? 0 : cursor->size - cursor->pos;
}

static inline struct bytes cursor_bytes(struct cursor *cursor, uint64_t size)
{
	if (size > cursor_left(cursor))
		cursor->overrun = true;
	if (cursor->overrun || !size)
		return (struct bytes){ 0 };
	cursor->pos += size;
	return (struct bytes){ cursor->data + cursor->pos - size, size };
}

static inline struct bytes cursor_array(struct cursor *cursor, uint64_t count, size_t item_size)
{
	uint64_t size;

	return cursor_bytes(cursor,
			    __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

static inline uint64_t cursor_integer(struct cursor *cursor, size_t size)
{
	struct bytes bytes = cursor_bytes(cursor, size);
	uint64_t raw = 0;

	if (bytes.data)
		memcpy(&raw, bytes.data, size);
	return le64toh(raw);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	return cursor_integer(cursor, 1);
}

static inline uint16_t cursor_le16(struct cursor *cursor)
{
	return cursor_integer(cursor, 2);
}

static inline uint32_t cursor_le32(struct cursor *cursor)
{
	return cursor_integer(cursor, 4);
}

static inline uint64_t cursor_le64(struct cursor *cursor)
{
	return cursor_integer(cursor, 8);
}

// Unsigned LEB128. More than ten bytes count as an overrun.
static inline uint64_t cursor_varint(struct cursor *cursor)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64 && cursor_left(cursor); shift += 7) {
		uint8_t byte = cursor->data[cursor->pos++];

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	cursor->overrun = true;
	return 0;
}

// Lends a string that ends in a NUL; "" after an overrun.
static inline const char *cursor_string(struct cursor *cursor)
{
	size_t left = cursor_left(cursor);
	size_t length = left ? strnlen((const char *)cursor->data + cursor->pos, left) : 0;
	struct bytes text = cursor_bytes(cursor, length + 1);

	return text.data ? (const char *)text.data : "";
}
