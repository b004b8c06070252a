#include "runtimes/v8/tables.h"

#include <sys/param.h>

#include "base/cursor.h"

enum {
	OPCODE_WIDE = 0, // A prefix that doubles the size of the operands.
	OPCODE_EXTRA_WIDE = 1,
	MAGLEV_SAFEPOINT_HEADER = 16,
};

struct v8_position v8_position_unpack(uint64_t packed)
{
	bool is_in_cxx = packed & 1; // Only in V8's own code.

	return (struct v8_position){ is_in_cxx ? -1 : (int32_t)(packed >> 1 & 0x3fffffff) - 1,
				     (int32_t)(packed >> 31 & 0xffff) - 1 };
}

static int64_t read_signed(struct cursor *cursor)
{
	uint64_t zigzag = cursor_varint(cursor);

	return (int64_t)(zigzag >> 1 ^ -(zigzag & 1));
}

// Each row is the difference from the one before. The sign of its offset marks a statement, and
// offsets start at -1, which stands for the function's entry.
bool v8_decode_positions(struct bytes table, v8_position_list *out)
{
	struct cursor cursor = cursor_over(table);
	uint64_t packed = 0;
	int64_t offset = -1;

	while (cursor_left(&cursor)) {
		int64_t step = read_signed(&cursor);

		packed += read_signed(&cursor);
		if (step < INT32_MIN || step > INT32_MAX)
			return false;
		offset += step < 0 ? -(step + 1) : step;
		if (offset > INT32_MAX)
			return false;
		vector_push(out,
			    (struct v8_position_row){ MAX(offset, 0), v8_position_unpack(packed) });
	}
	return !cursor.overrun;
}

static size_t bytecode_size(const struct v8_layout *layout, struct bytes bytecode, size_t at)
{
	uint8_t opcode = bytecode.data[at];

	if (opcode > OPCODE_EXTRA_WIDE)
		return layout->bytecode_sizes[0][opcode];
	if (at + 1 == bytecode.size)
		return 0;
	return 1 + layout->bytecode_sizes[opcode == OPCODE_WIDE ? 1 : 2][bytecode.data[at + 1]];
}

// The table has the size of the prologue, and then that of the code for each bytecode.
bool v8_decode_baseline(const struct v8_layout *layout, struct bytes table, struct bytes bytecode,
			v8_offset_list *out)
{
	struct cursor cursor = cursor_over(table);
	uint64_t offset = cursor_varint(&cursor);
	size_t at = 0;

	while (at < bytecode.size && offset <= INT32_MAX && cursor_left(&cursor)) {
		size_t size = bytecode_size(layout, bytecode, at);

		if (!size)
			return false;
		vector_push(out, (struct v8_offset_row){ offset, at });
		offset += (uint32_t)cursor_varint(&cursor);
		at += size;
	}
	return at == bytecode.size && !cursor.overrun && !cursor_left(&cursor);
}

uint32_t v8_baseline_prologue_size(struct bytes table)
{
	struct cursor cursor = cursor_over(table);

	return cursor_varint(&cursor);
}

struct safepoint_format {
	uint64_t header, count, entry; // The count is 0 if the entries have no exits.
	unsigned offset_size, index_size;
};

static struct safepoint_format safepoint_format(const struct v8_layout *layout, bool is_maglev,
						struct bytes header)
{
	struct cursor cursor = cursor_over(header);

	cursor_bytes(&cursor, layout->version.safepoint_count);

	uint32_t count = cursor_le32(&cursor), sizes = cursor_le32(&cursor);
	bool has_exits = sizes & 1;
	unsigned registers = sizes >> 1 & 7, offset = sizes >> 4 & 7, index = sizes >> 7 & 7;

	return (struct safepoint_format){ is_maglev ? MAGLEV_SAFEPOINT_HEADER : cursor.pos,
					  has_exits && offset ? count : 0,
					  2 * offset + index + registers + is_maglev, offset,
					  index };
}

uint64_t v8_safepoints_size(const struct v8_layout *layout, bool is_maglev, struct bytes header)
{
	struct safepoint_format format = safepoint_format(layout, is_maglev, header);

	return format.count ? format.header + format.count * format.entry : 0;
}

static int compare_offsets(const void *left, const void *right)
{
	const struct v8_exit *a = left, *b = right;

	return COMPARE(a->offset, b->offset);
}

bool v8_decode_exits(const struct v8_layout *layout, bool is_maglev, struct bytes safepoints,
		     v8_exit_list *out)
{
	struct safepoint_format format = safepoint_format(layout, is_maglev, safepoints);
	struct cursor cursor = cursor_over(safepoints);

	cursor_bytes(&cursor, format.header);
	for (uint64_t i = 0; i < format.count && !cursor.overrun; i++) {
		struct cursor entry = cursor_over(cursor_bytes(&cursor, format.entry));
		uint32_t return_offset = cursor_integer(&entry, format.offset_size);
		uint32_t index_plus_one = cursor_integer(&entry, format.index_size);
		uint32_t exit_plus_one = cursor_integer(&entry, format.offset_size);

		if (exit_plus_one)
			vector_push(out, (struct v8_exit){ exit_plus_one - 1, return_offset,
							   index_plus_one - 1 });
	}
	vector_sort(out, compare_offsets);
	return !cursor.overrun;
}
