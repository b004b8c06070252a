#include "report/annotate/checksums.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "symbolize/dwarf/source_names.h"
#include "symbolize/elf_file.h"

enum {
	MD5_SIZE = 16
};

static struct bytes read_form(struct cursor *cursor, uint64_t form, size_t offset_size)
{
	switch (form) {
	case DW_FORM_string:
		cursor_string(cursor);
		break;
	case DW_FORM_udata:
	case DW_FORM_strx:
		cursor_varint(cursor);
		break;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
		return cursor_bytes(cursor, offset_size);
	case DW_FORM_data1:
		return cursor_bytes(cursor, 1);
	case DW_FORM_data2:
		return cursor_bytes(cursor, 2);
	case DW_FORM_data4:
		return cursor_bytes(cursor, 4);
	case DW_FORM_data8:
		return cursor_bytes(cursor, 8);
	case DW_FORM_data16:
		return cursor_bytes(cursor, MD5_SIZE);
	default:
		cursor->overrun = true;
	}
	return (struct bytes){ 0 };
}

// Folders and files are listed alike: the fields of an entry, then the entries.
static void read_entries(struct cursor *cursor, size_t offset_size, checksum_list *out)
{
	static const uint8_t unset[MD5_SIZE];
	uint64_t contents[UINT8_MAX], forms[UINT8_MAX];
	size_t fields = cursor_u8(cursor);

	for (size_t i = 0; i < fields; i++) {
		contents[i] = cursor_varint(cursor);
		forms[i] = cursor_varint(cursor);
	}

	uint64_t count = cursor_varint(cursor);

	for (uint64_t entry = 0; fields && entry < count && !cursor->overrun; entry++) {
		for (size_t i = 0; i < fields; i++) {
			struct bytes value = read_form(cursor, forms[i], offset_size);

			if (contents[i] == DW_LNCT_MD5 && value.size == MD5_SIZE &&
			    memcmp(value.data, unset, MD5_SIZE) != 0)
				memcpy(vector_push(out, (struct checksum){ .key = entry })->md5,
				       value.data, MD5_SIZE);
		}
	}
}

void checksums_parse(struct bytes table, checksum_list *out)
{
	struct cursor cursor = cursor_over(table);
	size_t offset_size = cursor_le32(&cursor) == UINT32_MAX ? 8 : 4;

	if (offset_size == 8)
		cursor_le64(&cursor);
	if (cursor_le16(&cursor) != 5)
		return;
	// The sizes of an address, a segment and the header, then five parameters of the program.
	cursor_bytes(&cursor, 2 + offset_size + 5);
	cursor_bytes(&cursor, cursor_u8(&cursor) - 1); // The opcodes' lengths.
	read_entries(&cursor, offset_size, out);
	out->count = 0;
	read_entries(&cursor, offset_size, out);
	if (cursor.overrun)
		out->count = 0;
}

static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *out)
{
	for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, out, NULL);) {
		if (out->addr && dwarf_haspc(out, address) > 0)
			return true;
	}
	return false;
}

// libdw has decompressed the section by now.
static struct bytes line_table_of(Dwarf *dwarf, Dwarf_Die *unit)
{
	struct elf_file file = { .elf = dwarf_getelf(dwarf) };
	struct cursor cursor = cursor_over(elf_file_section_bytes(&file, ".debug_line"));
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset))
		return (struct bytes){ 0 };
	cursor_bytes(&cursor, offset);
	return cursor_bytes(&cursor, cursor_left(&cursor));
}

void checksums_read(Dwarf *dwarf, uint64_t address, struct strings *strings, checksum_table *out)
{
	SCOPED(source_names_deinit) struct source_names names = { .strings = strings };
	SCOPED(vector_free) checksum_list list = { 0 };
	Dwarf_Files *files;
	Dwarf_Die unit;

	if (!find_unit(dwarf, address, &unit) || dwarf_getsrcfiles(&unit, &files, NULL))
		return;
	checksums_parse(line_table_of(dwarf, &unit), &list);
	vector_each (sum, &list) {
		sum->key =
			source_file_name(&names, &unit, dwarf_filesrc(files, sum->key, NULL, NULL));
		*intern_item(out, sum->key) = *sum;
	}
}
