#include "format/framing.h"

#include <xxhash.h>

#include "base/cursor.h"

uint32_t framing_checksum(struct bytes bytes)
{
	return XXH32(bytes.data, bytes.size, 0);
}

static void seal(byte_buffer *out, size_t start)
{
	buffer_le32(out,
		    framing_checksum((struct bytes){ out->items + start, out->count - start }));
}

static bool is_sealed(struct cursor *cursor)
{
	uint32_t expected = framing_checksum((struct bytes){ cursor->data, cursor->pos });

	return cursor_le32(cursor) == expected && !cursor->overrun;
}

static bool starts_with(struct cursor *cursor, const char *marker)
{
	struct bytes expected = { (const uint8_t *)marker, strlen(marker) };

	return bytes_equal(cursor_bytes(cursor, expected.size), expected);
}

void file_header_encode(const struct file_header *header, byte_buffer *out)
{
	size_t start = out->count;

	buffer_append(out, TRACE_MAGIC, TRACE_MAGIC_SIZE);
	buffer_le16(out, header->major);
	buffer_le16(out, header->minor);
	seal(out, start);
}

bool file_header_decode(struct bytes bytes, struct file_header *out)
{
	struct cursor cursor = cursor_over(bytes);

	if (!starts_with(&cursor, TRACE_MAGIC))
		return false;
	out->major = cursor_le16(&cursor);
	out->minor = cursor_le16(&cursor);
	return is_sealed(&cursor);
}

void chunk_header_encode(const struct chunk_header *header, byte_buffer *out)
{
	size_t start = out->count;

	buffer_append(out, CHUNK_MARKER, CHUNK_MARKER_SIZE);
	buffer_le16(out, header->type);
	buffer_le16(out, header->flags);
	buffer_le32(out, header->sequence);
	buffer_le32(out, header->segment);
	buffer_le32(out, header->first_id);
	buffer_le32(out, header->rows);
	buffer_le32(out, header->size);
	buffer_le32(out, header->checksum);
	seal(out, start);
}

bool chunk_header_decode(struct bytes bytes, struct chunk_header *out)
{
	struct cursor cursor = cursor_over(bytes);

	if (!starts_with(&cursor, CHUNK_MARKER))
		return false;
	out->type = cursor_le16(&cursor);
	out->flags = cursor_le16(&cursor);
	out->sequence = cursor_le32(&cursor);
	out->segment = cursor_le32(&cursor);
	out->first_id = cursor_le32(&cursor);
	out->rows = cursor_le32(&cursor);
	out->size = cursor_le32(&cursor);
	out->checksum = cursor_le32(&cursor);
	return is_sealed(&cursor);
}
