// unwind/go_rules.h: rules for Go's code, from the runtime's own table.
#pragma once

#include "unwind/rules.h"

// Completes the rule. False if the table has no answer, and the usual unwind data has to serve.
bool go_rules_find(const struct go_table *table, const struct arch *arch, uint64_t address,
		   bool is_return, struct rule *rule);
