// symbolize/symbols.h: the functions that ELF symbol tables name, by address.
// All zeros is an empty table. Names are borrowed from the files that were added.
#pragma once

#include "base/strings.h"
#include "symbolize/elf_file.h"
#include "symbolize/function.h"

// Of several names for one address, the lowest rank wins.
enum symbol_rank {
	RANK_EXPORTED,
	RANK_GLOBAL,
	RANK_OLD_VERSION,
	RANK_LOCAL,
	RANK_LABEL,
};

struct symbol {
	struct function function;
	enum symbol_rank rank;
	bool is_sized; // Otherwise its size is only an upper bound: the room before the next one.
	bool is_weak, is_versioned, is_ifunc;
	bool was_global; // Until GNU ld made it local.
	uint32_t first_other, other_count; // The worse symbols at its address, in `others`.
};

struct symbols {
	VECTOR(struct symbol) list; // Once sorted, only the best symbol of each address.
	VECTOR(struct symbol) others;
	struct strings made_names;
	size_t source_count; // Of the source files that the fullest table names.
	bool has_locals; // One of the files had a full .symtab.
	bool has_folding_linker; // One was made by a tool that can fold global functions.
};

typedef bool symbol_filter(const void *context, uint64_t start, uint64_t size);

void symbols_add_file(struct symbols *symbols, const struct elf_file *file);
// Adds only those that the filter accepts.
void symbols_add_some(struct symbols *symbols, const struct elf_file *file, symbol_filter *filter,
		      const void *context);
// After a sort, only at an address that has no symbol yet.
void symbols_add(struct symbols *symbols, uint64_t start, uint64_t size, const char *name);
void symbols_sort(struct symbols *symbols); // Needed between adding and finding.
void symbols_free(struct symbols *symbols);

// The innermost sized symbol that holds the address, or else an unsized one that may; or NULL.
const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);
// The best ifunc among the symbols at this one's address, or NULL.
const struct symbol *symbols_ifunc_at(const struct symbols *symbols, const struct symbol *symbol);
// C reserves __read and _IO_puts for its library, which makes aliases of them.
bool name_is_reserved(const char *name);
bool symbol_is_better_alias(const struct symbol *a, const struct symbol *b);
