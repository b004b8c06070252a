// symbolize/dwarf/definitions.h: the names of the functions that a file's DWARF defines.
#pragma once

#include "base/strings.h"
#include "symbolize/elf_file.h"

typedef INTERN(struct { uint32_t key; }) definition_set; // Of ids in a pool of strings.

// This runs while recording, so it adds nothing if the DWARF is large or needs other files.
// Returns the number of units that it read.
size_t definitions_read(struct elf_file *file, struct strings *strings, definition_set *out);
