// symbolize/dwarf/split_unit.h: split DWARF, where a skeleton unit names the .dwo file with the
// rest. That file may have gone into a .dwp package beside the binary.
#pragma once

#include "symbolize/dwarf/package.h"

#define CACHED_PACKAGE "package" // Its name in the binary cache.

struct skeleton_unit {
	Dwarf_CU *unit;
	uint64_t id; // Shared with its split unit.
	const char *name, *build_folder; // The folder is "" if it is not known.
	// The file's name in the binary cache: the id in hex, no longer than `name`.
	char alias[17];
};

// Set the first six, and leave the rest zero.
struct split_search {
	struct elf_file *file; // Holds the skeletons.
	const struct elf_file *original; // What `file` is a copy or a mapping of.
	const char *path; // Of the binary, as its process saw it.
	const char *root; // A folder to try as `/` before the real one, or NULL.
	const char *cache_entry; // Or NULL.
	enum elf_access access;

	VECTOR(struct package *) packages; // The .dwp files that were found.
	VECTOR(struct package *) unpacked; // The .dwo files that libdw could not read by itself.
	bool has_sought_packages;
	struct bytes padded_strings;
};

void split_search_deinit(struct split_search *search); // Only after dwarf_end.

bool skeleton_describe(Dwarf_CU *unit, struct skeleton_unit *out); // False for other kinds of unit.
char *skeleton_path(const struct skeleton_unit *skeleton); // Where the compiler put the .dwo.

// Each gives a file that holds the skeleton's split unit, or NULL. The package is only lent.
struct package *skeleton_find_package(struct split_search *search,
				      const struct skeleton_unit *skeleton);
struct elf_file *skeleton_find_dwo(const struct split_search *search,
				   const struct skeleton_unit *skeleton);

// Gives the split unit's DIE. The search's file must have been opened as ELF_PRIVATE.
bool skeleton_follow(struct split_search *search, Dwarf_CU *unit, Dwarf_Die *out);
