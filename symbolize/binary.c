#include "symbolize/binary.h"

#include <string.h>

#include <sys/param.h>

#include "symbolize/named_symbols.h"
#include "symbolize/plt.h"
#include "symbolize/vdso.h"

enum {
	MAX_ENTRY_CODE_SIZE = 128
};

// Each of these sections is one function, which has no unwind entry and is often stripped.
static void name_section(struct binary *binary, const char *section, const char *name)
{
	GElf_Shdr header;

	if (elf_file_section(binary->file, section, &header) && header.sh_size)
		symbols_add(&binary->symbols, header.sh_addr, header.sh_size, name);
}

struct binary *binary_create(struct elf_file *file, const struct debug_search *search)
{
	struct binary *binary = mem_zalloc(sizeof(*binary));

	binary->file = file;
	binary->debug = debug_file_by_build_id(file->build_id, search);
	if (!binary->debug) {
		binary->debug = debug_file_by_link(file, search);
		binary->debug_is_linked = binary->debug;
	}
	if (binary->debug)
		symbols_add_file(&binary->symbols, binary->debug);
	symbols_add_file(&binary->symbols, file);
	if (!binary->symbols.has_locals && (binary->embedded = debug_file_embedded(file)))
		symbols_add_file(&binary->symbols, binary->embedded);
	name_section(binary, ".init", "_init");
	name_section(binary, ".fini", "_fini");
	symbols_sort(&binary->symbols);
	vdso_name_bodies(file, &binary->symbols);
	binary->folding =
		(struct folding){ .symbols = &binary->symbols, .debug = binary->debug ?: file };
	binary->go = go_table_read(file);
	return binary;
}

void binary_destroy(struct binary *binary)
{
	if (!binary)
		return;
	folding_deinit(&binary->folding);
	symbols_free(&binary->variables);
	symbols_free(&binary->symbols);
	symbols_free(&binary->stubs);
	vector_free(&binary->entries);
	elf_file_close(binary->embedded);
	elf_file_close(binary->debug);
	elf_file_close(binary->file);
	free(binary);
}

static bool find_entry(struct binary *binary, uint64_t address, struct unwind_entry *out)
{
	if (!binary->has_read_entries)
		unwind_entries_read(binary->file, &binary->entries);
	binary->has_read_entries = true;
	return unwind_entries_find(&binary->entries, address, out);
}

bool binary_has_unwind_entry(struct binary *binary, uint64_t address)
{
	struct unwind_entry entry;

	return find_entry(binary, address, &entry);
}

static const struct symbol *find_stub(struct binary *binary, uint64_t address)
{
	if (!binary->has_read_stubs && plt_holds(binary->file, address)) {
		plt_read(binary->file, &binary->symbols, &binary->stubs);
		binary->has_read_stubs = true;
	}
	return symbols_find(&binary->stubs, address);
}

static bool find_by_symbols(struct binary *binary, uint64_t address, struct function *out)
{
	const struct symbol *symbol = symbols_find(&binary->symbols, address);
	const struct symbol *stub = symbol && symbol->is_sized ? NULL : find_stub(binary, address);
	struct unwind_entry entry;

	if (stub)
		symbol = stub;
	if (symbol)
		*out = symbol->function;
	if (symbol && !stub)
		out->name = folding_name(&binary->folding, symbol);
	if (symbol && symbol->is_sized)
		return true;

	// A symbol without a size ends with its unwind entry, or before the next one. Outside any
	// entry, it is trusted only if no local symbols were stripped: else the code may be another
	// function's.
	bool in_entry = find_entry(binary, address, &entry);

	if (symbol && out->start >= entry.start && (in_entry || binary->symbols.has_locals)) {
		out->size = MIN(out->size, entry.end - out->start);
		return true;
	}
	*out = (struct function){ .start = entry.start, .size = entry.end - entry.start };
	return in_entry;
}

bool binary_find_function(struct binary *binary, uint64_t address, struct function *out)
{
	struct go_frame frame;

	if (!go_table_find(&binary->go, address, &frame))
		return find_by_symbols(binary, address, out);
	*out = frame.function;
	return true;
}

bool binary_find_gap(struct binary *binary, uint64_t address, struct unwind_entry *out)
{
	if (find_entry(binary, address, out))
		return false;
	vector_each (load, &binary->file->loads) {
		if (address - load->address < load->size) {
			out->start = MAX(out->start, load->address);
			out->end = MIN(out->end, load->address + load->size);
			return address >= out->start &&
			       address < out->end; // An entry may be corrupt.
		}
	}
	return false;
}

bool binary_is_entry_code(struct binary *binary, uint64_t address)
{
	uint64_t entry_point = binary->file->header.e_entry;
	struct unwind_entry gap;
	struct function function;

	if (!entry_point || address - entry_point >= MAX_ENTRY_CODE_SIZE ||
	    find_entry(binary, address, &gap) || gap.start > entry_point)
		return false;
	// The dynamic linker's entry code has a second label.
	const struct symbol *symbol = symbols_find(&binary->symbols, address);

	return !binary_find_function(binary, address, &function) || function.start == entry_point ||
	       (symbol && symbol->rank == RANK_LABEL);
}

static bool add_variable(void *variables, const char *name, const GElf_Sym *symbol)
{
	if (GELF_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_size) {
		AUTO(free) char *unversioned = mem_copy(name, strcspn(name, "@"));

		symbols_add(variables, symbol->st_value, symbol->st_size, unversioned);
	}
	return false;
}

const char *binary_find_variable(struct binary *binary, uint64_t address)
{
	if (!binary->has_read_variables) {
		binary->has_read_variables = true;
		elf_file_visit_symbols(binary->file, add_variable, &binary->variables);
		if (binary->debug)
			elf_file_visit_symbols(binary->debug, add_variable, &binary->variables);
		symbols_sort(&binary->variables);
	}
	const struct symbol *found = symbols_find(&binary->variables, address);

	return found ? found->function.name : NULL;
}
