// symbolize/vdso.h: names for the vDSO's code. Some kernels export only a jump to each function.
#pragma once

#include "symbolize/symbols.h"

// Names the code that exactly one function jumps to as a part of that function. It leaves any
// other file alone: there, such code is usually a function in its own right.
// The symbols must be sorted, and stay so.
void vdso_name_bodies(const struct elf_file *file, struct symbols *symbols);
