#include "runtimes/python/lines.h"

#include "base/cursor.h"

enum {
	INSTRUCTION_SIZE = 2,
	NO_LINE_IN_3_10 = -128,

	// From 3.11, an entry's first byte is 1, four bits of its form, and three of its length.
	STARTS_ENTRY = 0x80,
	FORM_ONE_LINE = 10, // Up to 12: the line advances by 0, 1 or 2. Below, it stays.
	FORM_NO_COLUMNS = 13, // This and the next start with a signed number of lines.
	FORM_NO_LINE = 15,
	VARINT_CONTINUES = 0x40,
	VARINT_BITS = 6,
};

static void add(python_line_list *out, uint32_t start, uint32_t line)
{
	if (!out->count || vector_last(out)->line != line)
		vector_push(out, (struct python_line){ start, line <= INT32_MAX ? line : 0 });
}

// Pairs of bytes: how far on the next line starts, and by how much its number differs.
static void decode_3_9(struct cursor *table, uint32_t line, python_line_list *out)
{
	add(out, 0, line);
	for (uint32_t start = 0; cursor_left(table);) {
		start += cursor_u8(table);
		line += (int8_t)cursor_u8(table);
		add(out, start, line);
	}
}

// Pairs of bytes: the size of a range, and by how much its line differs.
static void decode_3_10(struct cursor *table, uint32_t line, python_line_list *out)
{
	uint32_t start = 0;

	while (cursor_left(table)) {
		uint8_t size = cursor_u8(table);
		int8_t step = (int8_t)cursor_u8(table);

		line += step == NO_LINE_IN_3_10 ? 0 : step;
		add(out, start, step == NO_LINE_IN_3_10 ? 0 : line);
		start += size;
	}
	add(out, start, 0);
}

static uint32_t read_signed(struct cursor *table)
{
	uint32_t value = 0;
	uint8_t byte = VARINT_CONTINUES;

	for (unsigned shift = 0; shift < 32 && byte & VARINT_CONTINUES; shift += VARINT_BITS) {
		byte = cursor_u8(table);
		value |= (uint32_t)(byte % VARINT_CONTINUES) << shift;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

static void decode_3_11(struct cursor *table, uint32_t line, python_line_list *out)
{
	uint32_t start = 0;

	while (cursor_left(table)) {
		uint8_t first = cursor_u8(table), form = first >> 3 & 0xf;

		if (!(first & STARTS_ENTRY))
			continue; // Columns.
		if (form >= FORM_NO_COLUMNS && form != FORM_NO_LINE)
			line += read_signed(table);
		else if (form >= FORM_ONE_LINE && form != FORM_NO_LINE)
			line += form - FORM_ONE_LINE;
		add(out, start, form == FORM_NO_LINE ? 0 : line);
		start += ((first & 7) + 1) * INSTRUCTION_SIZE;
	}
	add(out, start, 0);
}

void python_lines_decode(uint8_t minor, struct bytes table, uint32_t first_line,
			 python_line_list *out)
{
	struct cursor cursor = cursor_over(table);

	if (minor == 9)
		decode_3_9(&cursor, first_line, out);
	else if (minor == 10)
		decode_3_10(&cursor, first_line, out);
	else
		decode_3_11(&cursor, first_line, out);
}

uint32_t python_lines_find(const python_line_list *lines, uint32_t offset)
{
	size_t count = vector_count_up_to(lines, start, offset);

	return count ? lines->items[count - 1].line : 0;
}
