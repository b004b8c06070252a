// report/annotate/checksums.h: the MD5 sums of source files that a DWARF 5 line table may hold.
// libdw skips them, so the table's header is read here.
#pragma once

#include <elfutils/libdw.h>

#include "base/strings.h"

struct checksum {
	uint32_t key; // The file's path, as symbolize/dwarf/source.h gives it.
	uint8_t md5[16];
};

typedef INTERN(struct checksum) checksum_table;
typedef VECTOR(struct checksum) checksum_list;

// Adds those of the unit that holds the address.
void checksums_read(Dwarf *dwarf, uint64_t address, struct strings *strings, checksum_table *out);
// From a line table's bytes. Each key is the file's index. Gives none unless the header is whole.
void checksums_parse(struct bytes table, checksum_list *out);
