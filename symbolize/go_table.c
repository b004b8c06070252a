// The layout is that of pcHeader, moduledata, functab and _func in Go's runtime package.
#include "symbolize/go_table.h"

#include "base/cursor.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

enum {
	INDEX_ENTRY_SIZE = 8, // Where a function starts, and where its record is.
	HEADER_TEXT_START = 24,
	MODULE_TEXT_START = 176,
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

// The pointer that will be at an address once the file is loaded, or 0.
static uint64_t pointer_at(const struct elf_file *file, uint64_t address)
{
	uint64_t pointer = 0;
	GElf_Shdr header;
	GElf_Rela relocation;

	if (elf_file_read(file, address, &pointer, sizeof(pointer)) == sizeof(pointer) && pointer)
		return pointer;
	// Some linkers leave the word to the dynamic linker.
	Elf_Scn *section = elf_file_section(file, ".rela.dyn", &header);
	Elf_Data *data =
		elf_getdata(section ? section : elf_file_section(file, ".rela", &header), NULL);

	for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
		if (relocation.r_offset == address && !GELF_R_SYM(relocation.r_info))
			return relocation.r_addend;
	}
	return 0;
}

// From Go 1.26 the table's header leaves this to the module's descriptor.
static uint64_t find_text_start(const struct elf_file *file, uint64_t table_address)
{
	GElf_Shdr module;

	if (elf_file_section(file, ".go.module", &module))
		return pointer_at(file, module.sh_addr + MODULE_TEXT_START);
	return pointer_at(file, table_address + HEADER_TEXT_START);
}

static struct go_table read_table(const struct elf_file *file, struct bytes section,
				  uint64_t address)
{
	struct go_table table = { 0 };
	struct cursor header = cursor_over(section);
	uint32_t magic = cursor_le32(&header);
	uint16_t padding = cursor_le16(&header);

	table.instruction_size = cursor_u8(&header);
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || padding ||
	    cursor_u8(&header) != sizeof(uint64_t))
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
	if (header.overrun || table.function_count >= table.functions.size / INDEX_ENTRY_SIZE)
		return (struct go_table){ 0 };
	if (!table.text_start)
		table.text_start = find_text_start(file, address);
	return table.text_start ? table : (struct go_table){ 0 };
}

// A C linker merges the table of position-independent code into a section of its own.
static struct go_table search_for_table(const struct elf_file *file)
{
	GElf_Shdr header;

	if (!elf_file_section(file, ".go.buildinfo", &header) ||
	    !elf_file_section(file, ".data.rel.ro", &header))
		return (struct go_table){ 0 };
	struct bytes section = elf_file_section_bytes(file, ".data.rel.ro");
	struct go_table table = { 0 };

	for (size_t at = 0; at < section.size && !table.function_count; at += sizeof(uint64_t))
		table = read_table(file, rest_from(section, at), header.sh_addr + at);
	return table;
}

struct go_table go_table_read(const struct elf_file *file)
{
	GElf_Shdr header;
	const char *name = elf_file_section(file, ".gopclntab", &header) ? ".gopclntab"
									 : ".data.rel.ro.gopclntab";

	if (!elf_file_section(file, name, &header))
		return search_for_table(file);
	return read_table(file, elf_file_section_bytes(file, name), header.sh_addr);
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
