#include "unwind/generated.h"

#include <sys/param.h>

#include "base/text.h"

#define SECTION_NAMES "\0.shstrtab\0.eh_frame"

struct image_head {
	Elf64_Ehdr header;
	Elf64_Shdr sections[3];
	char names[roundup(sizeof(SECTION_NAMES), 8)];
};

struct binary *generated_binary(const struct arch *arch, uint64_t code_size, struct bytes eh_frame)
{
	struct image_head head = {
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					 ELFDATA2LSB, EV_CURRENT },
			    .e_type = ET_DYN,
			    .e_machine = arch->elf_machine,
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
		// Its addresses are relative, and assume that it follows the code.
		.sections[2] = { .sh_name = sizeof("\0.shstrtab"),
				 .sh_type = SHT_PROGBITS,
				 .sh_flags = SHF_ALLOC,
				 .sh_addr = GENERATED_CODE_ADDRESS + roundup(code_size, 8),
				 .sh_offset = sizeof(head),
				 .sh_size = eh_frame.size },
		.names = SECTION_NAMES,
	};
	struct elf_file *file = NULL;
	byte_buffer image = { 0 };

	buffer_append(&image, &head, sizeof(head));
	buffer_append(&image, eh_frame.data, eh_frame.size);
	error_free(elf_file_from_image(&image, &file));
	return file ? binary_create(file, &(struct debug_search){ .path = "" }) : NULL;
}

const struct rule *generated_rule(const struct arch *arch, const struct function *function,
				  uint64_t address)
{
	if (!arch->trampoline_rule || !text_starts_with(function->name, "py::"))
		return NULL;
	return arch->trampoline_rule(function->size, address - function->start);
}
