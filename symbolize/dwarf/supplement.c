#include "symbolize/dwarf/supplement.h"

#include "base/cursor.h"
#include "symbolize/section_table.h"

static struct cursor section_of(struct elf_file *file, const char *name)
{
	elf_file_unpack(file, name);
	return cursor_over(elf_file_section_bytes(file, name));
}

// The supplement itself has the same section, with a flag set.
static bool read_standard_link(struct elf_file *file, bool in_supplement,
			       struct supplement_link *out)
{
	struct cursor cursor = section_of(file, ".debug_sup");

	cursor_le16(&cursor); // The version.
	if (!cursor.size || cursor_u8(&cursor) != in_supplement)
		return false;
	out->name = cursor_string(&cursor);
	out->id = cursor_bytes(&cursor, cursor_varint(&cursor));
	return true;
}

bool supplement_link_read(struct elf_file *file, struct supplement_link *out)
{
	struct cursor cursor = section_of(file, ".gnu_debugaltlink");

	if (!cursor.size)
		return read_standard_link(file, false, out);
	out->name = cursor_string(&cursor);
	out->id = cursor_bytes(&cursor, cursor_left(&cursor));
	return true;
}

struct bytes supplement_id(struct elf_file *file)
{
	struct supplement_link own;

	return read_standard_link(file, true, &own) ? own.id : file->build_id;
}

struct elf_file *supplement_wrap_strings(struct elf_file *file)
{
	SCOPED(section_table_deinit) struct section_table table = { 0 };
	byte_buffer image = section_image_start();
	struct cursor strings = section_of(file, ".debug_str");
	struct elf_file *wrapped = NULL;
	const uint8_t unread = 0;

	section_table_append(&table, ".debug_str", cursor_bytes(&strings, strings.size), &image);
	section_table_append(&table, ".debug_line", (struct bytes){ &unread, 1 }, &image);
	section_table_write(&table, &image);
	error_free(elf_file_from_image(&image, &wrapped));
	return wrapped;
}
