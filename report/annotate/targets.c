#include "report/annotate/targets.h"

#include "symbolize/plt.h"

struct targets {
	struct symbols symbols, stubs;
};

struct targets *targets_create(struct build_files *files)
{
	struct targets *targets = mem_zalloc(sizeof(*targets));
	const struct elf_file *binary = build_files_binary(files);
	Dwarf *dwarf = build_files_dwarf(files);
	struct elf_file debug = *binary; // Its debug file has the same layout.

	symbols_add_file(&targets->symbols, binary);
	if (dwarf && !targets->symbols.has_locals) {
		debug.elf = dwarf_getelf(dwarf);
		symbols_add_file(&targets->symbols, &debug);
	}
	symbols_sort(&targets->symbols);
	plt_read(binary, &targets->symbols, &targets->stubs);
	symbols_sort(&targets->stubs);
	return targets;
}

void targets_destroy(struct targets *targets)
{
	if (!targets)
		return;
	symbols_free(&targets->symbols);
	symbols_free(&targets->stubs);
	free(targets);
}

const char *targets_find(const struct targets *targets, uint64_t address, uint64_t *offset)
{
	const struct symbol *symbol =
		symbols_find(&targets->stubs, address) ?: symbols_find(&targets->symbols, address);

	if (!symbol)
		return NULL;
	*offset = address - symbol->function.start;
	return symbol->is_sized || !*offset ? symbol->function.name : NULL;
}
