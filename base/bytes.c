#include "base/bytes.h"

#include <endian.h>
#include <stdio.h>
#include <string.h>

bool bytes_equal(struct bytes a, struct bytes b)
{
	return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

char *bytes_to_hex(struct bytes bytes)
{
	char *hex = mem_array(bytes.size + 1, 2);

	for (size_t i = 0; i < bytes.size; i++)
		snprintf(hex + 2 * i, 3, "%02x", bytes.data[i]);
	return hex;
}

void buffer_append(byte_buffer *buffer, const void *data, size_t size)
{
	if (!size)
		return;
	vector_reserve(buffer, buffer->count + size);
	memcpy(buffer->items + buffer->count, data, size);
	buffer->count += size;
}

void buffer_le16(byte_buffer *buffer, uint16_t value)
{
	uint16_t raw = htole16(value);

	buffer_append(buffer, &raw, sizeof(raw));
}

void buffer_le32(byte_buffer *buffer, uint32_t value)
{
	uint32_t raw = htole32(value);

	buffer_append(buffer, &raw, sizeof(raw));
}

void buffer_varint(byte_buffer *buffer, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		vector_push(buffer, (uint8_t)(value | 0x80));
	vector_push(buffer, (uint8_t)value);
}
