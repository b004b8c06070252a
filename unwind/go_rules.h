// unwind/go_rules.h: rules for Go's code, from the runtime's own table.
#pragma once

#include "unwind/code_cache.h"
#include "unwind/rules.h"

// What a function of the runtime has to do with the thread's system stack.
enum go_role {
	GO_ROLE_NONE,
	GO_ROLE_SYSTEM_STACK, // Makes a call there, on behalf of the goroutine.
	GO_ROLE_C_CALL, // The same, unless it was called on that stack.
	GO_ROLE_MORE_STACK, // The same, but the goroutine resumes in the function's caller.
	GO_ROLE_MOVES_SP, // Leaves the frame pointer alone, and the goroutine running.
	GO_ROLE_SCHEDULER, // Runs there and gives up the goroutine, so it works for none.
	GO_ROLE_OPAQUE, // Its caller cannot be found.
};

// Completes the rule. False if the table has no answer, and the usual unwind data has to serve.
bool go_rules_find(const struct go_table *table, struct code_cache *code, const struct arch *arch,
		   uint64_t address, bool is_return, struct rule *rule);
// Whether a call to this address can be that of a frame with RULE_GO_SWITCH.
bool go_rules_leads_to_switch(const struct go_table *table, uint64_t callee);
