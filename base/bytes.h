// base/bytes.h: a borrowed run of bytes, and a buffer that owns and appends them.
#pragma once

#include "base/vector.h"

struct bytes {
	const uint8_t *data;
	size_t size;
};

bool bytes_equal(struct bytes a, struct bytes b);
char *bytes_to_hex(struct bytes bytes);

typedef VECTOR(uint8_t) byte_buffer;

static inline struct bytes buffer_bytes(const byte_buffer *buffer)
{
	return (struct bytes){ buffer->items, buffer->count };
}

void buffer_append(byte_buffer *buffer, const void *data, size_t size);
void buffer_le16(byte_buffer *buffer, uint16_t value);
void buffer_le32(byte_buffer *buffer, uint32_t value);
void buffer_varint(byte_buffer *buffer, uint64_t value); // Unsigned LEB128.
