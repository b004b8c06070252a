// symbolize/dwarf/source_names.h: what the functions and files in DWARF are called.
#pragma once

#include <elfutils/libdw.h>

#include "base/strings.h"

struct source_names_die {
	uintptr_t key; // Where it lies in memory: offsets repeat in split and supplementary files.
	Dwarf_Die parent;
	uint32_t name;
};

// Set `strings`, and leave the rest zero. Results are ids in it, and 0 where there is no name.
struct source_names {
	struct strings *strings;
	INTERN(struct source_names_die) functions, parents, units;
	INTERN(struct {
		uintptr_t key;
		uint32_t path;
	}) files;
};

void source_names_deinit(struct source_names *names);

// The linkage name, or else the name within its namespaces and classes, as a demangler gives it.
uint32_t source_function_name(struct source_names *names, Dwarf_Die *function);
// The whole path, without . and .., of a file in the unit's line table. Accepts NULL.
uint32_t source_file_name(struct source_names *names, Dwarf_Die *unit, const char *file);
