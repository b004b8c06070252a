#include "unwind/cfi.h"

#include <sys/param.h>

#define SECTION_NAMES "\0.shstrtab\0.eh_frame"

struct image_head {
	Elf64_Ehdr header;
	Elf64_Shdr sections[3];
	char names[roundup(sizeof(SECTION_NAMES), 8)];
};

struct elf_file *cfi_image(uint16_t elf_machine, uint64_t section_address, struct bytes eh_frame)
{
	struct image_head head = {
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					 ELFDATA2LSB, EV_CURRENT },
			    .e_type = ET_DYN,
			    .e_machine = elf_machine,
			    .e_version = EV_CURRENT,
			    .e_shoff = offsetof(struct image_head, sections),
			    .e_ehsize = sizeof(Elf64_Ehdr),
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = 3,
			    .e_shstrndx = 1 },
		.sections[1] = { .sh_name = 1,
				 .sh_type = SHT_STRTAB,
				 .sh_offset = offsetof(struct image_head, names),
				 .sh_size = sizeof(SECTION_NAMES) },
		.sections[2] = { .sh_name = sizeof("\0.shstrtab"),
				 .sh_type = SHT_PROGBITS,
				 .sh_flags = SHF_ALLOC,
				 .sh_addr = section_address,
				 .sh_offset = sizeof(head),
				 .sh_size = eh_frame.size },
		.names = SECTION_NAMES,
	};
	struct elf_file *file = NULL;
	byte_buffer image = { 0 };

	buffer_append(&image, &head, sizeof(head));
	buffer_append(&image, eh_frame.data, eh_frame.size);
	error_free(elf_file_from_image(&image, &file));
	return file;
}

void cfi_deinit(struct cfi *cfi)
{
	dwarf_cfi_end(cfi->eh_frame);
	dwarf_cfi_end(cfi->unindexed);
	elf_file_close(cfi->unindexed_file);
	dwarf_end(cfi->dwarf);
}

static Dwarf_Frame *frame_at(Dwarf_CFI *table, uint64_t address)
{
	Dwarf_Frame *frame;

	return dwarf_cfi_addrframe(table, address, &frame) == 0 ? frame : NULL;
}

static Dwarf_CFI *eh_frame(struct cfi *cfi)
{
	if (!cfi->has_tried_eh_frame)
		cfi->eh_frame = dwarf_getcfi_elf(cfi->binary->file->elf);
	cfi->has_tried_eh_frame = true;
	return cfi->eh_frame;
}

// A copy of .eh_frame without its search table, which makes libdw read every entry.
static Dwarf_CFI *unindexed_eh_frame(struct cfi *cfi)
{
	const struct elf_file *file = cfi->binary->file;
	GElf_Shdr header;

	if (!cfi->has_tried_unindexed && elf_file_section(file, ".eh_frame", &header)) {
		cfi->unindexed_file = cfi_image(file->header.e_machine, header.sh_addr,
						elf_file_section_bytes(file, ".eh_frame"));
		if (cfi->unindexed_file)
			cfi->unindexed = dwarf_getcfi_elf(cfi->unindexed_file->elf);
	}
	cfi->has_tried_unindexed = true;
	return cfi->unindexed;
}

static Dwarf *open_for_debug_frame(struct elf_file *file)
{
	GElf_Shdr header;

	if (!file || (!elf_file_section(file, ".debug_frame", &header) &&
		      !elf_file_section(file, ".zdebug_frame", &header)))
		return NULL;
	if (elf_file_unpacks_large(file))
		return NULL;
	elf_file_unpack(file, ".debug_frame");
	return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

static Dwarf_CFI *debug_frame(struct cfi *cfi)
{
	if (!cfi->has_tried_dwarf) {
		cfi->has_tried_dwarf = true;
		cfi->dwarf = open_for_debug_frame(cfi->binary->file);
		if (!cfi->dwarf)
			cfi->dwarf = open_for_debug_frame(cfi->binary->debug);
	}
	return dwarf_getcfi(cfi->dwarf);
}

Dwarf_Frame *cfi_find(struct cfi *cfi, uint64_t address)
{
	Dwarf_Frame *frame = frame_at(eh_frame(cfi), address);

	// An empty function shares its address with the next one, and lld's search table then
	// holds only the empty entry.
	if (!frame && binary_has_unwind_entry(cfi->binary, address))
		frame = frame_at(unindexed_eh_frame(cfi), address);
	return frame ? frame : frame_at(debug_frame(cfi), address);
}
