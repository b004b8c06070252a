#include "symbolize/dwarf/sections.h"

#include <dwarf.h>

#include "base/cursor.h"

enum {
	FAR_AWAY = 0xfe // As the highest byte of an address.
};

Dwarf *dwarf_sections_open(struct elf_file *file)
{
	// Those that lines and inlined frames need.
	static const char *const names[] = {
		".debug_info", ".debug_abbrev",	  ".debug_str",	   ".debug_str_offsets",
		".debug_line", ".debug_line_str", ".debug_ranges", ".debug_rnglists",
		".debug_addr", ".debug_types",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		elf_file_unpack(file, names[i]);
	return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

struct bytes dwarf_section_bytes(Dwarf *dwarf, const char *name)
{
	struct elf_file file = { .elf = dwarf_getelf(dwarf) };
	AUTO(free) char *gnu_compressed = mem_printf(".z%s", name + 1);
	struct bytes bytes = elf_file_section_bytes(&file, name);

	return bytes.size ? bytes : elf_file_section_bytes(&file, gnu_compressed);
}

static struct bytes line_table_of(Dwarf_Die *unit)
{
	struct cursor cursor =
		cursor_over(dwarf_section_bytes(dwarf_cu_getdwarf(unit->cu), ".debug_line"));
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset))
		return (struct bytes){ 0 };
	cursor_bytes(&cursor, offset);

	uint32_t size = cursor_le32(&cursor);

	return cursor_bytes(&cursor, size == UINT32_MAX ? cursor_le64(&cursor) : size);
}

// The two instructions that matter here are found by their bytes, which others hardly ever spell.
// The sequence of a discarded function starts by setting the address to 0. If it sets it again,
// most linkers write 0 there too, but gold writes the offset in the discarded section.
void dwarf_move_discarded_lines(Dwarf_Die *unit)
{
	static const uint8_t end_sequence[] = { 0, 1, DW_LNE_end_sequence };
	struct cursor table = cursor_over(line_table_of(unit));
	bool is_discarded = false;
	uint8_t size;

	if (dwarf_cu_info(unit->cu, NULL, NULL, NULL, NULL, NULL, &size, NULL) ||
	    (size != sizeof(uint32_t) && size != sizeof(uint64_t)))
		return;

	const uint8_t set_address[] = { 0, size + 1, DW_LNE_set_address };

	while (cursor_left(&table)) {
		const uint8_t *from = table.data + table.pos;
		uint8_t *found =
			memmem(from, cursor_left(&table), set_address, sizeof(set_address));

		if (!found)
			return;
		if (is_discarded && memmem(from, found - from, end_sequence, sizeof(end_sequence)))
			is_discarded = false;
		cursor_bytes(&table, found - from + sizeof(set_address));
		is_discarded |= cursor_integer(&table, size) == 0;
		if (is_discarded && !table.overrun)
			found[sizeof(set_address) + size - 1] = FAR_AWAY;
	}
}
