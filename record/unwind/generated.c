#include "record/unwind/generated.h"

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

// The slots are those of rbx, rbp, r12 to r15, and the return address.
#define X86_RULE(frame_size, rbp_slot)                                                          \
	{                                                                                       \
		.kind = RULE_OFFSETS, .cfa_register = 7, .cfa_offset = (frame_size), .slots = { \
			SLOT_UNCHANGED,                                                         \
			rbp_slot,                                                               \
			SLOT_UNCHANGED,                                                         \
			SLOT_UNCHANGED,                                                         \
			SLOT_UNCHANGED,                                                         \
			SLOT_UNCHANGED,                                                         \
			-8                                                                      \
		}                                                                               \
	}

// CPython calls each function through a trampoline that makes 8 bytes of room and calls on:
// `sub $8, %rsp` in 11 bytes, or later `push %rbp` in 8. An endbr64 may come first.
const struct rule *generated_rule(const struct arch *arch, const struct function *function,
				  uint64_t address)
{
	static const struct rule at_edge = X86_RULE(8, SLOT_UNCHANGED);
	static const struct rule after_sub = X86_RULE(16, SLOT_UNCHANGED),
				 after_push = X86_RULE(16, -16);
	uint64_t landing = function->size == 12 || function->size == 15 ? 4 : 0;
	uint64_t size = function->size - landing, offset = address - function->start;

	if (arch != &arch_x86_64 || !text_starts_with(function->name, "py::") ||
	    (size != 8 && size != 11))
		return NULL;
	if (offset <= landing || offset == function->size - 1)
		return &at_edge;
	return size == 11 ? &after_sub : &after_push;
}
