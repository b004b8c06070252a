#include "record/unwind/go_rules.h"

#include <string.h>

enum {
	WORD = 8,
	MAX_FRAME_SIZE = 1 << 30,
};

static bool is_named(const struct go_frame *frame, const char *name)
{
	return strcmp(frame->function.name, name) == 0;
}

static bool ends_stack(const struct go_frame *frame, bool is_return)
{
	// What mcall calls is the scheduler, which works for no goroutine.
	if (is_named(frame, "runtime.mcall"))
		return is_return;
	// Go's own tracebacks stop at its signal handler, but the kernel's frame leads on.
	return frame->is_root && !is_named(frame, "runtime.sigtramp");
}

bool go_rules_find(const struct go_table *table, const struct arch *arch, uint64_t address,
		   bool is_return, struct rule *rule)
{
	struct go_frame frame;

	if (!go_table_find(table, address - is_return, &frame))
		return false;
	if (ends_stack(&frame, is_return)) {
		rule->kind = RULE_ROOT;
		return true;
	}
	if (frame.switches_stacks) {
		rule->kind = RULE_NO_DATA;
		rule->shape = SHAPE_OPAQUE;
		return true;
	}
	if (arch->has_link_register || frame.size < 0 || frame.size > MAX_FRAME_SIZE)
		return false;

	rule->kind = RULE_OFFSETS;
	rule->cfa_register = arch->sp;
	rule->cfa_offset = frame.size + WORD;
	// Go's functions keep no register for their callers, and need none to find them.
	for (unsigned i = 0; i < arch->preserved_count; i++)
		rule->slots[i] =
			arch->preserved[i] == arch->return_address ? -WORD : SLOT_UNCHANGED;
	// A signal handler makes it look as if the interrupted instruction had called these.
	rule->is_signal_frame =
		is_named(&frame, "runtime.asyncPreempt") || is_named(&frame, "runtime.sigpanic");
	return true;
}
