// symbolize/folding.h: finds the code that several functions share, because a compiler or linker
// saw that they were identical and kept one copy.
//
// In a symbol table, such functions look just like the aliases of one function. So every symbol at
// an address counts as a function of its own, unless something shows that it is an alias. Each
// address is examined when it is first asked for.
#pragma once

#include "symbolize/dwarf/definitions.h"
#include "symbolize/symbols.h"

#define COLD_SUFFIX ".cold"

// Set the first two, and leave the rest zero.
struct folding {
	const struct symbols *symbols; // Sorted.
	struct elf_file *debug; // The file that has the DWARF, if any has. May be NULL.

	INTERN(struct {
		uint64_t key; // The symbol's address.
		const char *name;
	}) known;
	struct strings texts;
	definition_set defined;
	INTERN(struct { uint32_t key; }) old_versions; // The names that have one.
	INTERN(struct {
		struct {
			uint32_t name;
			uint32_t file;
		} key;
		const struct symbol *symbol;
	}) sharers; // The symbols whose address has several names.
	bool has_read_defined, has_read_old_versions, has_read_sharers;
};

// The symbol's own name or, if other functions share its code, the list that folded_name.h reads.
const char *folding_name(struct folding *folding, const struct symbol *symbol);
void folding_deinit(struct folding *folding);
