// unwind/fibers.h: where the stacks of fibers and coroutines end. Their libraries seldom say so in
// unwind data.
#pragma once

#include "unwind/rules.h"

// Whether a return address that follows no call is one that such a library puts on a new stack.
bool fiber_is_base(struct binary *binary, uint64_t return_address);
// Corrects the rule of a function that is known to start fibers.
void fiber_adapt_rule(struct binary *binary, uint64_t address, struct rule *rule);
