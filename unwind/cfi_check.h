// unwind/cfi_check.h: spots unwind data that is sure to be wrong, before it can lead to a stale
// return address. It costs a look at a few bytes, so it is done for every new rule.
#pragma once

#include "unwind/code_cache.h"
#include "unwind/rules.h"

// Whether a rule of offsets, which holds from `start`, ignores an instruction that has moved sp.
bool cfi_check_misses_sp_change(struct code_cache *code, const struct arch *arch,
				const struct rule *rule, uint64_t start, uint64_t address);
