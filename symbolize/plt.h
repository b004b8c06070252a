// symbolize/plt.h: names PLT stubs `name@plt`. Linkers lay them out in different ways, so each
// stub is matched to its relocation through the GOT slot that its code jumps through.
#pragma once

#include "symbolize/symbols.h"

// `functions` names the stubs that lead to an ifunc of the file itself.
void plt_read(const struct elf_file *file, const struct symbols *functions, struct symbols *out);
bool plt_holds(const struct elf_file *file, uint64_t address);
// Whether it is in the code that aarch64's lazy stubs share, which pushes two registers.
bool plt_header_holds(const struct elf_file *file, uint64_t address);
