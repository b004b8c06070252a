// unwind/go_switch.h: crosses from the system stack of Go's runtime to the goroutine's.
#pragma once

#include "unwind/frame.h"
#include "unwind/go_rules.h"
#include "unwind/target.h"

// Whether the frame is that of morestack, on the system stack.
static inline bool go_switch_is_morestack(const struct rule *rule, bool is_return)
{
	return rule->go_role == GO_ROLE_MORE_STACK && is_return;
}

// For any other frame with RULE_GO_SWITCH: sets sp to what it was before the function switched
// stacks, so that the rule's offsets apply.
enum step go_switch_restore_sp(const struct unwind_target *target, const struct rule *rule,
			       bool is_return, struct registers *registers);
// Steps from morestack to the function that has run out of stack.
enum step go_switch_step_to_goroutine(const struct unwind_target *target,
				      struct registers *registers);
// Whether the outermost of the frames, which is morestack's, no longer works for a goroutine.
bool go_switch_has_left_goroutine(const struct unwind_target *target,
				  const stack_frame_list *frames);
