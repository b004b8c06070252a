// symbolize/binary.h: an executable or library with its debug file: which function is at an
// address.
//
// Names come from the symbol tables of the binary, its debug file and its MiniDebugInfo, from Go's
// function table, and from PLT stubs. Code with no name is still divided into functions by its
// .eh_frame entries. The tables that few lookups need are read at their first use. One thread at a
// time.
#pragma once

#include "symbolize/debug_file.h"
#include "symbolize/folding.h"
#include "symbolize/go_table.h"
#include "symbolize/unwind_entries.h"

struct binary {
	struct elf_file *file;
	struct elf_file *debug; // Or NULL.
	bool debug_is_linked; // Found beside the binary, where the next build will replace it.

	struct elf_file *embedded;
	struct symbols symbols, stubs, variables;
	struct folding folding;
	struct go_table go;
	unwind_entry_list entries;
	bool has_read_stubs, has_read_entries, has_read_variables;
};

struct binary *binary_create(struct elf_file *file, const struct debug_search *search); // Takes it.
void binary_destroy(struct binary *binary);
DEFINE_AUTO(struct binary *, binary_destroy);

// By ELF address. False if neither a symbol nor an unwind entry holds it.
bool binary_find_function(struct binary *binary, uint64_t address, struct function *out);
const char *binary_find_variable(struct binary *binary, uint64_t address); // Its name, or NULL.
bool binary_has_unwind_entry(struct binary *binary, uint64_t address); // In .eh_frame.
// The stretch of a segment without unwind entries that holds the address. False if there is none.
bool binary_find_gap(struct binary *binary, uint64_t address, struct unwind_entry *out);
// Whether the address lies in code without unwind data that starts at the entry point.
bool binary_is_entry_code(struct binary *binary, uint64_t address);
