#include "symbolize/dwarf/definitions.h"

#include <dwarf.h>

#include "symbolize/dwarf/sections.h"
#include "symbolize/dwarf/supplement.h"

enum {
	MAX_DWARF_SIZE = 4 << 20,
	MAX_NESTING = 16,
};

// libdw reads and decompresses every debug section when it opens a file.
static bool is_small(const struct elf_file *file)
{
	uint64_t room = MAX_DWARF_SIZE;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header;
		GElf_Chdr packed;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS ||
		    header.sh_flags & SHF_ALLOC)
			continue;
		if (header.sh_size > room ||
		    __builtin_sub_overflow(
			    room, gelf_getchdr(section, &packed) ? packed.ch_size : header.sh_size,
			    &room))
			return false;
	}
	return true;
}

static void add_functions(Dwarf_Die *die, unsigned depth, struct strings *strings,
			  definition_set *out)
{
	Dwarf_Die child;

	if (depth == MAX_NESTING || dwarf_child(die, &child))
		return;
	do {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_namespace)
			add_functions(&child, depth + 1, strings, out);
		// Clang's -g1 gives no lines here, and leaves most functions out.
		if (tag != DW_TAG_subprogram || dwarf_hasattr(&child, DW_AT_declaration) ||
		    !dwarf_hasattr_integrate(&child, DW_AT_decl_line))
			continue;

		Dwarf_Attribute attribute;
		const char *name = dwarf_formstring(dwarf_attr_integrate(&child, DW_AT_linkage_name,
									 &attribute))
					   ?: dwarf_diename(&child);

		if (name)
			intern_id(out, strings_add(strings, name));
	} while (dwarf_siblingof(&child, &child) == 0);
}

size_t definitions_read(struct elf_file *file, struct strings *strings, definition_set *out)
{
	struct supplement_link link;
	Dwarf_Die die;
	size_t units = 0;
	uint8_t type;

	if (!is_small(file) || supplement_link_read(file, &link))
		return 0;
	AUTO(dwarf_end) Dwarf *dwarf = dwarf_sections_open(file);

	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL);) {
		if (type != DW_UT_compile)
			continue;
		add_functions(&die, 0, strings, out);
		units++;
	}
	return units;
}
