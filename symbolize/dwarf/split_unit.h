// symbolize/dwarf/split_unit.h: split DWARF, where a skeleton unit names the .dwo file with the
// rest.
#pragma once

#include <elfutils/libdw.h>

#include "base/guard.h"

DEFINE_AUTO(Dwarf *, dwarf_end);

struct skeleton_unit {
	Dwarf_CU *unit;
	uint64_t id; // Shared with its split unit.
	const char *name, *build_folder; // The folder is "" if it is not known.
	// The file's name in the binary cache: the id in hex, no longer than `name`.
	char alias[17];
};

// Whether the DWARF refers to a dwz supplement, which libdw would open without checking it. No tool
// combines a supplement with split DWARF.
bool names_supplement(Dwarf *dwarf);

bool skeleton_describe(Dwarf_CU *unit, struct skeleton_unit *out); // False for other kinds of unit.
char *skeleton_path(const struct skeleton_unit *skeleton); // Where the compiler put the .dwo.
// Whether the open file holds the skeleton's split unit.
bool skeleton_matches(const struct skeleton_unit *skeleton, int fd);

// `fd` is the file that holds the skeleton, whose DWARF must lie in writable memory. `root` is a
// folder to try as `/` before the real one, or NULL.
bool skeleton_follow(const struct skeleton_unit *skeleton, int fd, const char *root,
		     Dwarf_Die *out);
