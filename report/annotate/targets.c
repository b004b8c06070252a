#include "report/annotate/targets.h"

#include "base/intern.h"
#include "symbolize/folding.h"
#include "symbolize/plt.h"

struct slot {
	uint64_t key; // Its address.
	const char *name;
};

struct targets {
	struct symbols symbols, stubs;
	struct folding folding;
	INTERN(struct slot) slots;
};

static const char *relocated_name(struct targets *targets, const struct elf_file *binary,
				  const GElf_Rela *relocation)
{
	GElf_Shdr header;
	GElf_Sym symbol;

	if (GELF_R_TYPE(relocation->r_info) == R_X86_64_RELATIVE) {
		uint64_t offset = 0;
		const char *name = targets_find(targets, relocation->r_addend, &offset);

		return offset ? NULL : name;
	}

	Elf_Data *symbols = elf_getdata(elf_file_section(binary, ".dynsym", &header), NULL);

	if (GELF_R_TYPE(relocation->r_info) != R_X86_64_GLOB_DAT ||
	    !gelf_getsym(symbols, GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;
	return elf_strptr(binary->elf, header.sh_link, symbol.st_name);
}

// Rust and -fno-plt call through the GOT. A pointer anywhere else may change as the program runs.
static void read_slots(struct targets *targets, const struct elf_file *binary)
{
	GElf_Shdr got, header;
	Elf_Data *data = elf_getdata(elf_file_section(binary, ".rela.dyn", &header), NULL);
	GElf_Rela relocation;

	if (binary->header.e_machine != EM_X86_64 || !elf_file_section(binary, ".got", &got))
		return;
	for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
		if (relocation.r_offset - got.sh_addr < got.sh_size)
			intern_item(&targets->slots, relocation.r_offset)->name =
				relocated_name(targets, binary, &relocation);
	}
}

struct targets *targets_create(struct build_files *files)
{
	struct targets *targets = mem_zalloc(sizeof(*targets));
	const struct elf_file *binary = build_files_binary(files);
	struct elf_file *debug = build_files_debug_file(files);

	symbols_add_file(&targets->symbols, binary);
	if (debug && !targets->symbols.has_locals)
		symbols_add_file(&targets->symbols, debug);
	symbols_sort(&targets->symbols);
	targets->folding = (struct folding){ .symbols = &targets->symbols, .debug = debug };
	plt_read(binary, &targets->symbols, &targets->stubs);
	symbols_sort(&targets->stubs);
	read_slots(targets, binary);
	return targets;
}

void targets_destroy(struct targets *targets)
{
	if (!targets)
		return;
	folding_deinit(&targets->folding);
	symbols_free(&targets->symbols);
	symbols_free(&targets->stubs);
	intern_free(&targets->slots);
	free(targets);
}

const char *targets_find(struct targets *targets, uint64_t address, uint64_t *offset)
{
	const struct symbol *symbol =
		symbols_find(&targets->stubs, address) ?: symbols_find(&targets->symbols, address);

	if (!symbol)
		return NULL;
	*offset = address - symbol->function.start;
	return symbol->is_sized || !*offset ? folding_name(&targets->folding, symbol) : NULL;
}

const char *targets_find_slot(const struct targets *targets, uint64_t slot)
{
	uint32_t id = intern_find(&targets->slots, slot);

	return id == INTERN_NONE ? NULL : targets->slots.items[id].name;
}
