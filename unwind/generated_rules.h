// unwind/generated_rules.h: rules derived from the instructions of generated code, which are read
// from the live process. A rule is kept for as long as the code at its address stays the same.
#pragma once

#include "unwind/target.h"

struct derived_rule;

struct generated_rules *generated_rules_create(const struct arch *arch);
void generated_rules_destroy(struct generated_rules *rules);

// Lends the rule until the next call. NULL if there is none.
const struct derived_rule *generated_rules_find(const struct unwind_target *target,
						uint64_t address, bool is_return);
