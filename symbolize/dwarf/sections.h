// symbolize/dwarf/sections.h: prepares debug sections in memory, where libdw could not read them or
// would read them wrongly.
#pragma once

#include <elfutils/libdw.h>

#include "base/guard.h"
#include "symbolize/elf_file.h"

DEFINE_AUTO(Dwarf *, dwarf_end);

// Opens a file's DWARF, however it is compressed. NULL if it has none.
Dwarf *dwarf_sections_open(struct elf_file *file);
// A section of the file that libdw has opened.
struct bytes dwarf_section_bytes(Dwarf *dwarf, const char *name);

// libdw mixes the lines of discarded code with those of live code at the same addresses. This moves
// them out of the way. It must precede any use of the unit's line table, and needs ELF_PRIVATE.
void dwarf_move_discarded_lines(Dwarf_Die *unit);
