#include "base/utf8.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void utf8_append(byte_buffer *out, uint32_t character)
{
	static const uint8_t first_bytes[] = { 0, 0xc0, 0xe0, 0xf0 };
	unsigned more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	vector_push(out, first_bytes[more] | character >> 6 * more);
	while (more--)
		vector_push(out, 0x80 | (character >> 6 * more & 0x3f));
}

size_t utf8_bom_length(const void *data, size_t size)
{
	size_t length = strlen(BYTE_ORDER_MARK);

	return size >= length && memcmp(data, BYTE_ORDER_MARK, length) == 0 ? length : 0;
}
