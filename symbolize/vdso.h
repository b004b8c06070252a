// symbolize/vdso.h: the vDSO, and names for its code. Some kernels export only jumps to it.
#pragma once

#include "symbolize/symbols.h"

// The vDSO of this process, which is that of every 64-bit process on the machine. May be NULL.
struct elf_file *vdso_open_own(void);

// Where exactly one exported function jumps to some nameless code, gives that code the function's
// name. Does nothing for files other than the vDSO, where such code is usually a separate function.
// The symbols must be sorted, and stay so.
void vdso_name_bodies(const struct elf_file *file, struct symbols *symbols);
