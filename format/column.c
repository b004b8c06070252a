#include "format/column.h"

#include <sys/param.h>

#include "base/cursor.h"

enum {
	MAX_PLANES = 10,
	MORE_FOLLOWS = 0x80
};

static bool is_integer(uint64_t coding)
{
	return (coding & ~CODING_IN_PLANES) < CODING_TEXT;
}

static uint64_t zigzag(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static uint64_t unzigzag(uint64_t stored)
{
	return stored >> 1 ^ -(stored & 1);
}

static uint64_t integer_to_stored(unsigned coding, uint64_t value, uint32_t row_id, uint64_t *state)
{
	uint64_t before = *state;

	switch (coding & ~CODING_IN_PLANES) {
	case CODING_DELTA:
		*state = value;
		return zigzag(value - before);
	case CODING_REFERENCE:
		*state = MAX(value, before);
		return value > before ? 2 * (value - before) - 1 : 2 * value;
	case CODING_DISTANCE:
		return zigzag(value - row_id);
	default:
		return value;
	}
}

static ALWAYS_INLINE uint64_t integer_from_stored(unsigned coding, uint64_t stored, uint32_t row_id,
						  uint64_t *state)
{
	switch (coding & ~CODING_IN_PLANES) {
	case CODING_DELTA:
		return *state += unzigzag(stored);
	case CODING_REFERENCE:
		return stored & 1 ? *state += stored / 2 + 1 : stored / 2;
	case CODING_DISTANCE:
		return row_id + unzigzag(stored);
	default:
		return stored;
	}
}

size_t column_encode(struct column_encoder *encoder, const struct column *column, const void *row,
		     uint32_t row_id)
{
	const void *field = (const char *)row + column->offset;
	byte_buffer *out = &encoder->bytes;
	size_t before = out->count;
	uint64_t value;

	if (column->coding == CODING_TEXT) {
		const char *text = *(const char *const *)field;

		value = text ? strnlen(text, MAX_VALUE_SIZE) : 0;
		buffer_append(out, text, value);
		vector_push(out, '\0');
	} else if (column->coding == CODING_BYTES) {
		const struct bytes *bytes = field;

		value = MIN(bytes->size, MAX_VALUE_SIZE);
		buffer_varint(out, value);
		buffer_append(out, bytes->data, value);
	} else {
		value = column->size == 8 ? *(const uint64_t *)field : *(const uint32_t *)field;
		buffer_varint(out,
			      integer_to_stored(column->coding, value, row_id, &encoder->state));
	}
	encoder->any_value |= value != 0;
	return out->count - before;
}

static void append_in_planes(struct bytes varints, byte_buffer *out, boundary_list *boundaries)
{
	size_t end = out->count + varints.size;

	for (unsigned plane = 0; out->count < end; plane++) {
		unsigned position = 0;

		for (size_t i = 0; i < varints.size; i++) {
			if (position == plane)
				vector_push(out, varints.data[i]);
			position = varints.data[i] & MORE_FOLLOWS ? position + 1 : 0;
		}
		vector_push(boundaries, out->count);
	}
}

void column_finish(struct column_encoder *encoder, const struct column *column, unsigned tag,
		   byte_buffer *out, boundary_list *boundaries)
{
	struct bytes values = buffer_bytes(&encoder->bytes);

	if (encoder->any_value) {
		buffer_varint(out, tag);
		buffer_varint(out, column->coding);
		buffer_varint(out, values.size);
		if (column->coding & CODING_IN_PLANES) {
			append_in_planes(values, out, boundaries);
		} else {
			buffer_append(out, values.data, values.size);
			vector_push(boundaries, out->count);
		}
	}
	*encoder = (struct column_encoder){ .bytes = encoder->bytes };
	encoder->bytes.count = 0;
}

// Finds where each plane starts. True if the planes fill the bytes exactly.
static bool find_planes(struct bytes bytes, size_t count, const uint8_t *planes[MAX_PLANES])
{
	struct cursor cursor = cursor_over(bytes);

	for (unsigned plane = 0; count && plane < MAX_PLANES; plane++) {
		struct bytes members = cursor_bytes(&cursor, count);

		planes[plane] = members.data;
		count = 0;
		for (size_t i = 0; i < members.size; i++)
			count += members.data[i] >> 7;
	}
	return !count && !cursor.overrun && !cursor_left(&cursor);
}

// find_planes has made sure that each byte that is called for is there.
static ALWAYS_INLINE uint64_t next_from_planes(const uint8_t *planes[MAX_PLANES])
{
	uint8_t byte = *planes[0]++;
	uint64_t value = byte & ~MORE_FOLLOWS;

	for (unsigned plane = 1; byte & MORE_FOLLOWS; plane++) {
		byte = *planes[plane]++; // NOLINT(clang-analyzer-core.NullDereference)
		value |= (uint64_t)(byte & ~MORE_FOLLOWS) << 7 * plane;
	}
	return value;
}

static void *field_of(const struct column *column, const struct row_array *array, uint32_t index)
{
	return (char *)array->rows + index * array->row_size + column->offset;
}

// Most values take one byte.
static ALWAYS_INLINE uint64_t next_varint(struct cursor *cursor)
{
	if (cursor->pos < cursor->size && !(cursor->data[cursor->pos] & MORE_FOLLOWS))
		return cursor->data[cursor->pos++];
	return cursor_varint(cursor);
}

static ALWAYS_INLINE bool decode_coded(const struct column *column, unsigned coding, bool in_planes,
				       struct bytes bytes, struct row_array out)
{
	const uint8_t *planes[MAX_PLANES] = { 0 };
	struct cursor cursor = cursor_over(bytes);
	char *field = field_of(column, &out, 0);
	bool is_wide = column->size == 8;
	uint64_t state = 0, all_bits = 0;

	if (in_planes && !find_planes(bytes, out.count, planes))
		return false;
	for (uint32_t i = 0; i < out.count; i++, field += out.row_size) {
		uint64_t stored = in_planes ? next_from_planes(planes) : next_varint(&cursor);
		uint64_t value = integer_from_stored(coding, stored, out.first_id + i, &state);

		all_bits |= value;
		if (is_wide)
			*(uint64_t *)field = value;
		else
			*(uint32_t *)field = value;
	}
	return (is_wide || all_bits <= UINT32_MAX) &&
	       (in_planes || (!cursor.overrun && !cursor_left(&cursor)));
}

// The compiler makes a loop for each coding, with no choice left inside it.
static bool decode_integers(const struct column *column, unsigned coding, struct bytes bytes,
			    const struct row_array *out)
{
	bool in_planes = coding & CODING_IN_PLANES;

	switch (coding & ~CODING_IN_PLANES) {
	case CODING_DELTA:
		return decode_coded(column, CODING_DELTA, in_planes, bytes, *out);
	case CODING_REFERENCE:
		return decode_coded(column, CODING_REFERENCE, in_planes, bytes, *out);
	case CODING_DISTANCE:
		return decode_coded(column, CODING_DISTANCE, in_planes, bytes, *out);
	default:
		return decode_coded(column, CODING_PLAIN, in_planes, bytes, *out);
	}
}

bool column_decode(const struct column *column, uint64_t stored_coding, struct bytes bytes,
		   const struct row_array *out)
{
	if (is_integer(column->coding))
		return is_integer(stored_coding) &&
		       decode_integers(column, stored_coding, bytes, out);
	if (stored_coding != column->coding)
		return false;
	struct cursor cursor = cursor_over(bytes);

	for (uint32_t i = 0; i < out->count; i++) {
		void *field = field_of(column, out, i);
		size_t size;

		if (column->coding == CODING_TEXT) {
			const char *text = cursor_string(&cursor);

			size = strlen(text);
			*(const char **)field = text;
		} else {
			size = cursor_varint(&cursor);
			*(struct bytes *)field = cursor_bytes(&cursor, size);
		}
		if (size > MAX_VALUE_SIZE)
			return false;
	}
	return !cursor.overrun && !cursor_left(&cursor);
}

void column_set_default(const struct column *column, const struct row_array *out)
{
	for (uint32_t i = 0; column->coding == CODING_TEXT && i < out->count; i++)
		*(const char **)field_of(column, out, i) = "";
}
