// unwind/libunwind_step.h: steps one frame with libunwind, which has a complete DWARF
// expression machine. It is slower than our rules, and knows this machine's architecture only.
#pragma once

#include "unwind/target.h"

// Leaves the registers as they were unless the step is done. After the root, the pc is 0.
enum step libunwind_step(const struct unwind_target *target, bool is_return,
			 struct registers *registers);
