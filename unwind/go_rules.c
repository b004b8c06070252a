#include "unwind/go_rules.h"

#include <string.h>

enum {
	WORD = 8,
	MAX_FRAME_SIZE = 1 << 30,
};

static bool is_named(const struct go_frame *frame, const char *name)
{
	return strcmp(frame->function.name, name) == 0;
}

// A signal handler makes it look as if the interrupted instruction had called these.
static bool is_injected(const struct go_frame *frame)
{
	return is_named(frame, "runtime.asyncPreempt") || is_named(frame, "runtime.sigpanic");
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
	// On Arm the handler also pushes the link register, which no rule here describes.
	if (frame.switches_stacks || (arch->has_link_register && is_injected(&frame))) {
		rule->kind = RULE_NO_DATA;
		rule->shape = SHAPE_UNKNOWN;
		return true;
	}
	if (frame.size < 0 || frame.size > MAX_FRAME_SIZE)
		return false;

	// A link register is saved at the bottom of the frame, if there is one.
	int32_t link_slot = frame.size ? -frame.size : SLOT_UNCHANGED;
	int32_t return_slot = arch->has_link_register ? link_slot : -WORD;

	rule->kind = RULE_OFFSETS;
	rule->cfa_register = arch->sp;
	rule->cfa_offset = frame.size + (arch->has_link_register ? 0 : WORD);
	// Go's functions keep no register for their callers, and need none to find them.
	for (unsigned i = 0; i < arch->preserved_count; i++)
		rule->slots[i] =
			arch->preserved[i] == arch->return_address ? return_slot : SLOT_UNCHANGED;
	rule->is_signal_frame = is_injected(&frame);
	return true;
}
