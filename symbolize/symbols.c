#include "symbolize/symbols.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "symbolize/demangle.h"

enum {
	VERSION_HIDDEN = 0x8000,
	MAX_NESTED = 16, // How many nested symbols a search steps back over.
};

struct table {
	Elf *elf;
	Elf_Data *symbols, *versions;
	size_t names;
	bool is_dynamic;
	symbol_filter *filter; // Or NULL.
	const void *context;
	VECTOR(uint64_t) code_ends; // By section; 0 for one that holds no code.
};

static enum symbol_rank rank_of(const struct table *table, const GElf_Sym *symbol, size_t index,
				const char *version)
{
	GElf_Versym version_index = 0;

	if (GELF_ST_BIND(symbol->st_info) == STB_LOCAL)
		return GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE ? RANK_LABEL : RANK_LOCAL;
	if (table->is_dynamic && table->versions)
		gelf_getversym(table->versions, index, &version_index);
	if (version_index & VERSION_HIDDEN || (version && version[1] != '@'))
		return RANK_OLD_VERSION;
	return table->is_dynamic ? RANK_EXPORTED : RANK_GLOBAL;
}

static uint64_t code_end(const struct table *table, const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
		return 0;
	return symbol->st_shndx < table->code_ends.count ? table->code_ends.items[symbol->st_shndx]
							 : 0;
}

// Assemblers leave these to mark data in code, or for their own use.
static bool is_marker(const GElf_Sym *symbol, const char *name)
{
	return !*name || (GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE && strchr("$.", *name));
}

static const char *made_name(struct symbols *symbols, const char *name, size_t length)
{
	struct bytes text = { (const uint8_t *)name, length };

	return strings_text(&symbols->made_names, strings_add_bytes(&symbols->made_names, text));
}

// Not the startup code that every program has, nor what a linker names by its object file.
static bool is_source_name(const char *file)
{
	return file && *file && !text_starts_with(file, "crt") && !text_ends_with(file, ".o");
}

static void add_table(struct symbols *symbols, const struct table *table)
{
	const char *file = NULL;
	size_t sources = 0, first_of_file = 0;
	GElf_Sym symbol;

	for (size_t i = 0; gelf_getsym(table->symbols, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) == STT_FILE) {
			file = elf_strptr(table->elf, table->names, symbol.st_name);
			sources += is_source_name(file);
			first_of_file = symbols->list.count;
		}
		uint64_t end = code_end(table, &symbol);

		if (symbol.st_value >= end ||
		    (table->filter &&
		     !table->filter(table->context, symbol.st_value, symbol.st_size)))
			continue;
		const char *name = elf_strptr(table->elf, table->names, symbol.st_name);

		if (!name || is_marker(&symbol, name))
			continue;
		bool is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
		const char *version = table->is_dynamic ? NULL : strchr(name, '@');
		struct function function = {
			.start = symbol.st_value,
			.size = MIN(symbol.st_size ? symbol.st_size : UINT64_MAX,
				    end - symbol.st_value),
			.name = version ? made_name(symbols, name, version - name) : name,
			.file = is_local ? file : NULL,
		};

		enum symbol_rank rank = rank_of(table, &symbol, i, version);

		vector_push(&symbols->list,
			    (struct symbol){
				    .function = function,
				    .rank = rank,
				    .is_sized = symbol.st_size > 0,
				    .is_weak = GELF_ST_BIND(symbol.st_info) == STB_WEAK,
				    .is_versioned = version || rank == RANK_OLD_VERSION,
				    .is_ifunc = GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC,
			    });
	}
	// GNU ld lists the symbols that it made local last, under a file without a name.
	for (size_t i = first_of_file; file && !*file && i < symbols->list.count; i++)
		symbols->list.items[i].was_global = true;
	symbols->source_count = MAX(symbols->source_count, sources);
}

// GNU ld never folds. The other linkers can, and rustc does; they all sign their output.
static bool has_folding_linker(const struct elf_file *file)
{
	static const char *const signatures[] = { "LLD", "mold", "Wild", "rustc" };
	struct bytes comment = elf_file_section_bytes(file, ".comment");
	GElf_Shdr header;

	for (size_t i = 0; comment.size && i < ARRAY_SIZE(signatures); i++) {
		if (memmem(comment.data, comment.size, signatures[i], strlen(signatures[i])))
			return true;
	}
	return elf_file_section(file, ".note.gnu.gold-version", &header);
}

void symbols_add_file(struct symbols *symbols, const struct elf_file *file)
{
	symbols_add_some(symbols, file, NULL, NULL);
}

void symbols_add_some(struct symbols *symbols, const struct elf_file *file, symbol_filter *filter,
		      const void *context)
{
	struct table table = { .elf = file->elf, .filter = filter, .context = context };
	GElf_Shdr header;

	symbols->has_folding_linker |= has_folding_linker(file);
	vector_push(&table.code_ends, 0); // elf_nextscn starts at section 1.
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		bool is_code = gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR;

		vector_push(&table.code_ends, is_code ? header.sh_addr + header.sh_size : 0);
	}
	table.versions = elf_getdata(elf_file_section(file, ".gnu.version", &header), NULL);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		table.symbols = elf_getdata(section, NULL);
		table.names = header.sh_link;
		table.is_dynamic = header.sh_type == SHT_DYNSYM;
		symbols->has_locals |= !table.is_dynamic;
		add_table(symbols, &table);
	}
	vector_free(&table.code_ends);
}

void symbols_add(struct symbols *symbols, uint64_t start, uint64_t size, const char *name)
{
	struct function function = { start, size, made_name(symbols, name, strlen(name)), NULL };

	vector_push(&symbols->list, (struct symbol){ function, RANK_EXPORTED, .is_sized = true });
}

// Orders equally ranked aliases: `read` before `__read`, and `free` before `cfree`.
static int compare_aliases(const char *a, const char *b)
{
	int order = COMPARE(strspn(a, "_"), strspn(b, "_"));

	if (!order)
		order = COMPARE(strlen(a), strlen(b));
	return order ? order : strcmp(a, b);
}

static int compare_starts(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return COMPARE(a->function.start, b->function.start);
}

bool symbol_is_better_alias(const struct symbol *a, const struct symbol *b)
{
	if (a->is_sized != b->is_sized)
		return a->is_sized;
	if (a->rank != b->rank)
		return a->rank < b->rank;
	// `memcmp` before `bcmp`. A weak `read` still comes before `__read`.
	if (a->is_weak != b->is_weak && a->function.name[0] != '_' && b->function.name[0] != '_')
		return b->is_weak;
	return compare_aliases(a->function.name, b->function.name) < 0;
}

// Fortran's module procedures and Cython's functions only look reserved.
bool name_is_reserved(const char *name)
{
	return name[0] == '_' && (name[1] == '_' || isupper((unsigned char)name[1])) &&
	       !looks_mangled(name) && !strstr(name, "_MOD_") && !text_starts_with(name, "__pyx_");
}

// Keeps the better of two symbols at one address, and moves the other to `others`.
static void merge(struct symbols *symbols, struct symbol *kept, const struct symbol *added)
{
	bool is_better = symbol_is_better_alias(added, kept);
	const struct symbol *worse = is_better ? kept : added;
	uint32_t count = kept->other_count;

	// Most of the C library's aliases are reserved, and nothing would ask for them.
	if (worse->is_ifunc || !name_is_reserved(worse->function.name)) {
		vector_push(&symbols->others, *worse);
		count++;
	}
	if (is_better)
		*kept = *added;
	kept->first_other = symbols->others.count - count;
	kept->other_count = count;
}

void symbols_sort(struct symbols *symbols)
{
	struct symbol *items = symbols->list.items;
	size_t kept = 0;

	vector_sort(&symbols->list, compare_starts);
	vector_each (symbol, &symbols->list) {
		struct symbol *last = kept ? &items[kept - 1] : NULL;
		uint64_t distance = last ? symbol->function.start - last->function.start : 0;

		if (last && !distance) {
			merge(symbols, last, symbol);
			continue;
		}
		if (last && !last->is_sized)
			last->function.size = MIN(last->function.size, distance);
		items[kept++] = *symbol;
	}
	symbols->list.count = kept;
}

const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address)
{
	size_t count = vector_count_up_to(&symbols->list, function.start, address);
	const struct symbol *unsized = NULL;

	for (size_t back = 1; back <= MIN(count, MAX_NESTED); back++) {
		const struct symbol *symbol = &symbols->list.items[count - back];

		if (address - symbol->function.start >= symbol->function.size)
			continue;
		if (symbol->is_sized)
			return symbol;
		unsized = symbol;
	}
	return unsized;
}

const struct symbol *symbols_ifunc_at(const struct symbols *symbols, const struct symbol *symbol)
{
	const struct symbol *best = symbol->is_ifunc ? symbol : NULL;

	for (uint32_t i = 0; i < symbol->other_count; i++) {
		const struct symbol *other = &symbols->others.items[symbol->first_other + i];

		if (other->is_ifunc && (!best || symbol_is_better_alias(other, best)))
			best = other;
	}
	return best;
}

void symbols_free(struct symbols *symbols)
{
	vector_free(&symbols->others);
	vector_free(&symbols->list);
	strings_free(&symbols->made_names);
}
