// symbolize/vdso.h: the vDSO, and names for its code. Some kernels export only jumps to it.
#pragma once

#include "symbolize/symbols.h"

// The vDSO of this process, which is that of every 64-bit process on the machine. May be NULL.
struct elf_file *vdso_open_own(void);

// Names the code that exactly one function jumps to as a part of that function. It leaves any
// other file alone: there, such code is usually a function in its own right.
// The symbols must be sorted, and stay so.
void vdso_name_bodies(const struct elf_file *file, struct symbols *symbols);
