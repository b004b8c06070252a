// symbolize/dwarf/package.h: takes split units out of a .dwp package, which libdw reads only from
// 0.191, and out of a .dwo file that it cannot decompress.
//
// A package joins the sections of many .dwo files, and has an index of each unit's part of them.
// Those parts are written to a .dwo in memory. The strings, which all units share, are not copied.
#pragma once

#include <elfutils/libdw.h>

#include "base/intern.h"
#include "symbolize/elf_file.h"

enum {
	PACKAGE_SECTIONS = 4 // Those that inlined frames need, besides the strings.
};

struct package_unit {
	uint64_t key; // Its id.
	struct {
		uint32_t offset, size;
	} parts[PACKAGE_SECTIONS];
};

typedef INTERN(struct package_unit) package_index;

// Reads .debug_cu_index, in its GNU or its DWARF 5 form. The parts are not checked.
void package_index_parse(struct bytes section, package_index *out);

struct package;

// Takes over the file. A .dwo counts as a package of one unit.
struct package *package_create(struct elf_file *file);
void package_destroy(struct package *package);
DEFINE_AUTO(struct package *, package_destroy);

int package_fd(const struct package *package);
void package_close_fd(struct package *package); // What has been read from it stays.
bool package_lists(const struct package *package, uint64_t id); // False for a .dwo.
// Returns a descriptor of the unit's .dwo, or -1.
int package_extract(struct package *package, uint64_t id);
// Gives that .dwo its strings, once libdw has opened it. The package must outlive it.
void package_lend_strings(const struct package *package, Dwarf *extracted);
