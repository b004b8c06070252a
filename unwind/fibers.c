#include "unwind/fibers.h"

#include <string.h>

#include "base/text.h"

static bool is_named(const struct function *function, const char *name)
{
	return function->name && strcmp(function->name, name) == 0;
}

bool fiber_is_base(struct binary *binary, uint64_t return_address)
{
	struct function function;

	// Most use a function of their own. Boost.Context uses a label in the one that makes
	// stacks.
	return binary_find_function(binary, return_address, &function) &&
	       (function.start == return_address || is_named(&function, "make_fcontext"));
}

void fiber_adapt_rule(struct binary *binary, uint64_t address, struct rule *rule)
{
	struct function function;

	if (!binary_find_function(binary, address, &function) || !function.name)
		return;
	// Greenlets take turns on the thread's stack, so what lies above this frame is another's.
	if (text_starts_with(function.name, "_ZN8greenlet12UserGreenlet15inner_bootstrap"))
		*rule = (struct rule){ .kind = RULE_ROOT, .was_called = rule->was_called };
	// OCaml 5's unwind data leads from a fiber to its parent, which has a stack of its own.
	rule->may_end_fiber =
		rule->kind == RULE_EXPRESSIONS &&
		(is_named(&function, "caml_runstack") || is_named(&function, "caml_start_program"));
}
