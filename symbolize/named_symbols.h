// symbolize/named_symbols.h: finds an ELF file's functions and variables by their names.
#pragma once

#include "symbolize/elf_file.h"

// Returns true to end the search.
typedef bool symbol_visitor(void *context, const char *name, const GElf_Sym *symbol);

// Visits the symbols that the file defines, in both of its tables. True if the visitor ended that.
bool elf_file_visit_symbols(const struct elf_file *file, symbol_visitor *visit, void *context);
// `out` may be NULL. Each call reads through the tables, so take many symbols in one visit.
bool elf_file_find_symbol(const struct elf_file *file, const char *name, GElf_Sym *out);
