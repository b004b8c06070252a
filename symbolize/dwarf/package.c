#include "symbolize/dwarf/package.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "symbolize/section_table.h"

#define INDEX ".debug_cu_index"
#define STRINGS ".debug_str.dwo"

enum {
	GNU_VERSION = 2,
	STANDARD_VERSION = 5,
	MAX_COLUMNS = 16,
	TABLE_ROOM = 4096, // More than the section headers of an extracted unit take.
};

static const struct {
	const char *name;
	uint32_t column, since_version;
} sections[PACKAGE_SECTIONS] = {
	{ ".debug_info.dwo", 1, GNU_VERSION },
	{ ".debug_abbrev.dwo", 3, GNU_VERSION },
	{ ".debug_str_offsets.dwo", 6, GNU_VERSION },
	{ ".debug_rnglists.dwo", 8, STANDARD_VERSION },
};

struct package {
	struct elf_file *file;
	package_index index;
	uint64_t extracted_size;
};

static uint32_t word_at(struct bytes words, uint64_t index)
{
	struct cursor cursor = cursor_over(words);

	cursor_array(&cursor, index, sizeof(uint32_t));
	return cursor_le32(&cursor);
}

// After the header come a hash table of ids, the row of each, what each column is, and then two
// tables of rows and columns: the offsets and the sizes.
void package_index_parse(struct bytes section, package_index *out)
{
	struct cursor cursor = cursor_over(section);
	uint32_t version = cursor_le32(&cursor);
	uint64_t columns = cursor_le32(&cursor);
	uint64_t units = cursor_le32(&cursor);
	uint64_t slots = cursor_le32(&cursor);
	struct cursor ids = cursor_over(cursor_array(&cursor, slots, sizeof(uint64_t)));
	struct bytes rows = cursor_array(&cursor, slots, sizeof(uint32_t));
	struct bytes kinds = cursor_array(&cursor, columns, sizeof(uint32_t));
	struct bytes offsets = cursor_array(&cursor, units * columns, sizeof(uint32_t));
	struct bytes sizes = cursor_array(&cursor, units * columns, sizeof(uint32_t));

	if (cursor.overrun || columns > MAX_COLUMNS ||
	    (version != GNU_VERSION && version != STANDARD_VERSION))
		return;
	for (uint64_t slot = 0; slot < slots; slot++) {
		uint64_t id = cursor_le64(&ids), row = word_at(rows, slot);

		if (!row || row > units) // Rows count from 1.
			continue;
		struct package_unit *unit = intern_item(out, id);

		for (uint64_t column = 0; column < columns; column++) {
			uint64_t cell = (row - 1) * columns + column;

			for (size_t i = 0; i < PACKAGE_SECTIONS; i++) {
				if (sections[i].column != word_at(kinds, column) ||
				    version < sections[i].since_version)
					continue;
				unit->parts[i].offset = word_at(offsets, cell);
				unit->parts[i].size = word_at(sizes, cell);
			}
		}
	}
}

static struct bytes unpacked_bytes(const struct package *package, const char *name)
{
	elf_file_unpack(package->file, name);
	return elf_file_section_bytes(package->file, name);
}

struct package *package_create(struct elf_file *file)
{
	struct package *package = mem_zalloc(sizeof(*package));

	package->file = file;
	package_index_parse(unpacked_bytes(package, INDEX), &package->index);
	return package;
}

void package_destroy(struct package *package)
{
	if (!package)
		return;
	intern_free(&package->index);
	elf_file_close(package->file);
	free(package);
}

int package_fd(const struct package *package)
{
	return package->file->fd;
}

void package_close_fd(struct package *package)
{
	fd_close(&package->file->fd);
}

bool package_lists(const struct package *package, uint64_t id)
{
	return intern_find(&package->index, id) != INTERN_NONE;
}

// Copies the unit's part of each section, or all of it if there is no `unit`.
static bool add_parts(struct package *package, const struct package_unit *unit,
		      struct section_table *table, byte_buffer *image)
{
	uint64_t package_size = 0;

	for (size_t i = 0; i < PACKAGE_SECTIONS; i++) {
		struct cursor whole = cursor_over(unpacked_bytes(package, sections[i].name));

		cursor_bytes(&whole, unit ? unit->parts[i].offset : 0);

		struct bytes part = cursor_bytes(&whole, unit ? unit->parts[i].size : whole.size);

		if (whole.overrun)
			return false;
		section_table_append(table, sections[i].name, part, image);
		package_size += whole.size;
		package->extracted_size += part.size;
	}
	// Only parts that overlap could come to more, and to any amount of memory.
	return package->extracted_size <= 2 * package_size;
}

int package_extract(struct package *package, uint64_t id)
{
	SCOPED(section_table_deinit) struct section_table table = { 0 };
	SCOPED(vector_free) byte_buffer image = section_image_start();
	uint32_t row = intern_find(&package->index, id);

	if (!add_parts(package, row == INTERN_NONE ? NULL : &package->index.items[row], &table,
		       &image))
		return -1;

	// The strings are a hole at the end of the file, which takes no memory.
	Elf64_Shdr strings = { .sh_type = SHT_PROGBITS,
			       .sh_offset = image.count + TABLE_ROOM,
			       .sh_size = unpacked_bytes(package, STRINGS).size };
	SCOPED(fd_close) int fd = memfd_create("dwo", MFD_CLOEXEC);

	section_table_add(&table, STRINGS, strings);
	section_table_write(&table, &image);
	if (fd_write_all(fd, buffer_bytes(&image)) ||
	    ftruncate(fd, strings.sh_offset + strings.sh_size))
		return -1;
	return fd_take(&fd);
}

void package_lend_strings(const struct package *package, Dwarf *extracted)
{
	struct elf_file file = { .elf = dwarf_getelf(extracted) };
	GElf_Shdr header;

	elf_section_lend(elf_file_section(&file, STRINGS, &header),
			 elf_file_section_bytes(package->file, STRINGS));
}
