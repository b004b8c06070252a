// symbolize/dwarf/supplement.h: how a file names its supplement, which holds the DWARF that dwz
// found in several files: by .gnu_debugaltlink or, since DWARF 5, by .debug_sup.
#pragma once

#include "symbolize/elf_file.h"

#define CACHED_SUPPLEMENT "supplement" // Its name in the binary cache.

// Borrows from the file.
struct supplement_link {
	const char *name;
	struct bytes id; // The supplement's build id or checksum. Empty if the link is damaged.
};

bool supplement_link_read(struct elf_file *file, struct supplement_link *out); // False if none.
// What links to this file must give as its id.
struct bytes supplement_id(struct elf_file *file);
// libdw refuses a supplement that has only strings. This makes a copy that it accepts.
struct elf_file *supplement_wrap_strings(struct elf_file *file);
