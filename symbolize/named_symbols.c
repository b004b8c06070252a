#include "symbolize/named_symbols.h"

#include <string.h>

static bool visit_table(Elf *elf, Elf_Scn *section, size_t names, symbol_visitor *visit,
			void *context)
{
	Elf_Data *table = elf_getdata(section, NULL);
	GElf_Sym symbol;

	for (int i = 1; table && gelf_getsym(table, i, &symbol); i++) {
		const char *name = symbol.st_shndx == SHN_UNDEF
					   ? NULL
					   : elf_strptr(elf, names, symbol.st_name);

		if (name && visit(context, name, &symbol))
			return true;
	}
	return false;
}

bool elf_file_visit_symbols(const struct elf_file *file, symbol_visitor *visit, void *context)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_DYNSYM || header.sh_type == SHT_SYMTAB) &&
		    visit_table(file->elf, section, header.sh_link, visit, context))
			return true;
	}
	return false;
}

struct name_search {
	const char *name;
	GElf_Sym *out;
};

static bool take_if_named(void *context, const char *name, const GElf_Sym *symbol)
{
	const struct name_search *search = context;

	if (strcmp(name, search->name) != 0)
		return false;
	if (search->out)
		*search->out = *symbol;
	return true;
}

bool elf_file_find_symbol(const struct elf_file *file, const char *name, GElf_Sym *out)
{
	return elf_file_visit_symbols(file, take_if_named, &(struct name_search){ name, out });
}
