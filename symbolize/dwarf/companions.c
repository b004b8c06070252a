#include "symbolize/dwarf/companions.h"

#include "symbolize/dwarf/sections.h"
#include "symbolize/dwarf/split_unit.h"

static struct error *visit_split_files(struct elf_file *file, const struct elf_file *original,
				       const struct debug_search *search, companion_visitor *visit,
				       void *context)
{
	SCOPED(split_search_deinit)
	struct split_search split = { .file = file,
				      .original = original,
				      .path = search->path,
				      .root = search->root,
				      .access = search->access };
	AUTO(dwarf_end) Dwarf *dwarf = dwarf_sections_open(file);
	const struct package *visited = NULL;
	struct skeleton_unit skeleton;

	for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, NULL, NULL);) {
		if (!skeleton_describe(unit, &skeleton))
			continue;
		const struct package *package = skeleton_find_package(&split, &skeleton);
		AUTO(elf_file_close)
		struct elf_file *dwo = package ? NULL : skeleton_find_dwo(&split, &skeleton);

		if (dwo)
			TRY(visit(context, dwo->fd, skeleton.alias));
		if (package && !visited)
			TRY(visit(context, package_fd(package), CACHED_PACKAGE));
		visited = visited ?: package;
	}
	return NULL;
}

struct error *companions_each(struct elf_file *file, const struct elf_file *original,
			      const struct debug_search *search, companion_visitor *visit,
			      void *context)
{
	struct supplement_link link;
	GElf_Shdr header;

	// No tool combines a supplement with split DWARF.
	if (supplement_link_read(file, &link)) {
		struct debug_search quiet = *search; // A report will say what is missing.

		quiet.diagnostics = NULL;

		AUTO(elf_file_close)
		struct elf_file *supplement = debug_file_supplement(original, &link, NULL, &quiet);

		return supplement ? visit(context, supplement->fd, CACHED_SUPPLEMENT) : NULL;
	}
	// Split DWARF cannot do without this section.
	return elf_file_section(file, ".debug_addr", &header) && !elf_file_unpacks_large(file)
		       ? visit_split_files(file, original, search, visit, context)
		       : NULL;
}
