// symbolize/debug_file.h: finds the separate debug file of a binary, and only of the same build.
#pragma once

#include "base/diagnostics.h"
#include "symbolize/dwarf/supplement.h"

struct debug_search {
	const char *path; // Of the binary, as its process saw it.
	const char *root; // A folder to try as `/` before the real one, or NULL.
	enum elf_access access;
	const struct diagnostics *diagnostics; // Gets a note for each file that is refused.
};

// Looks under /usr/lib/debug by build id. NULL if there is none.
struct elf_file *debug_file_by_build_id(struct bytes build_id, const struct debug_search *search);
// Follows .gnu_debuglink. NULL if there is none.
struct elf_file *debug_file_by_link(const struct elf_file *binary,
				    const struct debug_search *search);
// The target of .gnu_debuglink, if it is at this path.
struct elf_file *debug_file_at(const char *path, const struct elf_file *binary,
			       const struct debug_search *search);
// The dwz supplement of a debug file, or NULL. `cached` is a path to try first, or NULL.
struct elf_file *debug_file_supplement(const struct elf_file *debug,
				       const struct supplement_link *link, const char *cached,
				       const struct debug_search *search);
bool debug_file_has_dwarf(const struct elf_file *file);
// Unpacks the symbols in .gnu_debugdata (MiniDebugInfo). NULL if there are none.
struct elf_file *debug_file_embedded(const struct elf_file *binary);
