// The table of a Go program's functions, as the only section of an ELF file.
#include "symbolize/go_table.h"
#include "tests/fuzz/support.h"

#define SECTION_NAMES "\0.gopclntab"

struct headers {
	Elf64_Ehdr file;
	Elf64_Shdr none, names, table;
	char name_text[sizeof(SECTION_NAMES)];
};

static struct elf_file *elf_around(struct bytes table)
{
	struct headers headers = {
		.file = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
				       EV_CURRENT },
			  .e_type = ET_EXEC,
			  .e_shoff = offsetof(struct headers, none),
			  .e_shentsize = sizeof(Elf64_Shdr),
			  .e_shnum = 3,
			  .e_shstrndx = 1 },
		.names = { .sh_type = SHT_STRTAB,
			   .sh_offset = offsetof(struct headers, name_text),
			   .sh_size = sizeof(SECTION_NAMES) },
		.table = { .sh_name = 1,
			   .sh_type = SHT_PROGBITS,
			   .sh_offset = sizeof(headers),
			   .sh_size = table.size },
		.name_text = SECTION_NAMES,
	};
	byte_buffer image = { 0 };
	struct elf_file *file;

	buffer_append(&image, &headers, sizeof(headers));
	buffer_append(&image, table.data, table.size);
	REQUIRE(!elf_file_from_image(&image, &file));
	return file;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(elf_file_close) struct elf_file *file = elf_around((struct bytes){ data, size });
	struct go_table table = go_table_read(file);
	struct go_frame frame;

	for (uint64_t distance = 0; distance <= UINT32_MAX; distance = 3 * distance + 1) {
		uint64_t address = table.text_start + distance;

		if (go_table_find(&table, address, &frame))
			REQUIRE(address - frame.function.start < frame.function.size);
	}
	return 0;
}
