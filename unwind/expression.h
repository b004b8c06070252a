// unwind/expression.h: steps a frame whose unwind data holds DWARF expressions, as signal
// frames, realigned stacks and PLT stubs do. libdw has already decoded the operations.
#pragma once

#include <elfutils/libdw.h>

#include "unwind/target.h"

// Leaves the registers as they were unless the step is done.
enum step expression_step(const struct unwind_target *target, Dwarf_Frame *frame,
			  struct registers *registers);
