// The layout is that of pcHeader, functab and _func in Go's runtime package.
#include "symbolize/go_table.h"

#include "base/cursor.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

enum {
	INDEX_ENTRY_SIZE = 8, // Where a function starts, and where its record is.
	FLAG_TOP_FRAME = 1,
	FLAG_WRITES_SP = 2,
};

static struct cursor cursor_at(struct bytes bytes, uint64_t offset)
{
	struct cursor cursor = cursor_over(bytes);

	cursor_bytes(&cursor, offset);
	return cursor;
}

static struct bytes rest_from(struct bytes bytes, uint64_t offset)
{
	struct cursor cursor = cursor_at(bytes, offset);

	return cursor_bytes(&cursor, cursor_left(&cursor));
}

// For a header whose text start is filled in only at run time. It equals the start of .text only if
// Go's own linker made the file, and in that case the entry point is a Go function.
static bool starts_at_text_section(struct go_table *table, const struct elf_file *file)
{
	GElf_Shdr header;
	struct go_frame entry;

	if (!elf_file_section(file, ".text", &header))
		return false;
	table->text_start = header.sh_addr;
	return go_table_find(table, file->header.e_entry, &entry) &&
	       entry.function.start == file->header.e_entry &&
	       strncmp(entry.function.name, "_rt0_", strlen("_rt0_")) == 0;
}

struct go_table go_table_read(const struct elf_file *file)
{
	struct bytes section = elf_file_section_bytes(file, ".gopclntab");
	struct go_table table = { 0 };

	if (!section.size)
		section = elf_file_section_bytes(file, ".data.rel.ro.gopclntab");

	struct cursor header = cursor_over(section);
	uint32_t magic = cursor_le32(&header);

	cursor_le16(&header);
	table.instruction_size = cursor_u8(&header);
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || cursor_u8(&header) != sizeof(uint64_t))
		return (struct go_table){ 0 };
	table.has_start_lines = magic == MAGIC_1_20;
	table.function_count = cursor_le64(&header);
	cursor_le64(&header); // The number of source files.
	table.text_start = cursor_le64(&header);
	table.names = rest_from(section, cursor_le64(&header));
	cursor_array(&header, 2, sizeof(uint64_t)); // Compilation units and source files.
	table.deltas = rest_from(section, cursor_le64(&header));
	table.functions = rest_from(section, cursor_le64(&header));

	// The index has one more entry, for the end of the last function.
	if (header.overrun || table.function_count >= table.functions.size / INDEX_ENTRY_SIZE ||
	    (!table.text_start && !starts_at_text_section(&table, file)))
		return (struct go_table){ 0 };
	return table;
}

static uint64_t start_of(const struct go_table *table, uint64_t index)
{
	struct cursor entry = cursor_at(table->functions, index * INDEX_ENTRY_SIZE);

	return table->text_start + cursor_le32(&entry);
}

// The table has pairs: a change of the size, in zigzag form, and how many instructions it lasts.
static int32_t frame_size(const struct go_table *table, uint32_t offset, uint64_t distance)
{
	struct cursor pairs = cursor_at(table->deltas, offset);
	uint32_t size = -1;

	for (uint64_t covered = 0; offset && cursor_left(&pairs);) {
		uint32_t change = cursor_varint(&pairs);

		if (!change && covered)
			break;
		size += change >> 1 ^ -(change & 1);
		covered += cursor_varint(&pairs) * table->instruction_size;
		if (distance < covered)
			return size;
	}
	return -1;
}

static bool read_record(const struct go_table *table, uint64_t index, uint64_t address,
			struct go_frame *out)
{
	struct cursor entry = cursor_at(table->functions, index * INDEX_ENTRY_SIZE + 4);
	struct cursor record = cursor_at(table->functions, cursor_le32(&entry));
	uint64_t start = start_of(table, index), end = start_of(table, index + 1);

	cursor_le32(&record); // Its start again.
	struct cursor name = cursor_at(table->names, cursor_le32(&record));

	cursor_array(&record, 2, sizeof(uint32_t)); // Arguments and deferred calls.
	uint32_t sizes = cursor_le32(&record);

	cursor_array(&record, 4 + table->has_start_lines, sizeof(uint32_t)); // Files and lines.
	cursor_u8(&record); // Which of the runtime's special functions it is.
	uint8_t flags = cursor_u8(&record);

	*out = (struct go_frame){
		.function = { start, end - start, cursor_string(&name), NULL },
		.is_root = flags & FLAG_TOP_FRAME,
		.switches_stacks = flags & FLAG_WRITES_SP,
		.size = frame_size(table, sizes, address - start),
	};
	return address >= start && address < end && !record.overrun && *out->function.name;
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_frame *out)
{
	uint64_t low = 0, high = table->function_count;

	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		if (start_of(table, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	return table->function_count && read_record(table, low, address, out);
}
