// How a stack is unwound. The registers give the innermost frame. For each frame, the code at its
// address yields a rule (unwind/rules.h) that says where the caller's registers were saved. A step
// applies the rule to the stack and replaces the registers with the caller's. This repeats until a
// rule says that there is no caller, which alone makes a stack complete.
//
// A step that finds no believable caller is tried again in other ways (unwind/recovery.h). If those
// fail too, the walk ends, and the stack is marked.
#include "unwind/unwinder.h"

#include "base/cursor.h"
#include "unwind/go_switch.h"
#include "unwind/no_data.h"
#include "unwind/recovery.h"

enum {
	MAX_USER_FRAMES = TRACE_MAX_DEPTH - 1024, // The rest is for the kernel's.
};

static bool is_root(const struct unwind_target *target, const struct position *frame,
		    const stack_frame_list *frames)
{
	if (frame->rule.kind == RULE_NO_DATA)
		return no_data_is_root(target->arch, &frame->rule, &frame->registers);
	if (go_switch_is_morestack(&frame->rule, frame->is_return))
		return go_switch_has_left_goroutine(target, frames);
	return frame->rule.kind == RULE_ROOT;
}

static enum trace_root root_after(enum caller result, const struct rule *rule)
{
	if (result == CALLER_OUT_OF_STACK)
		return rule->may_end_fiber ? ROOT_COMPLETE : ROOT_STACK_TRUNCATED;
	return result == CALLER_NONE ? ROOT_COMPLETE : ROOT_UNWIND_FAILED;
}

enum trace_root unwind_stack(const struct unwind_target *target, struct registers registers,
			     stack_frame_list *out)
{
	const struct walk walk = { target, &registers, out, out->count };
	// These take turns, so that a frame's registers outlast a failed step with no copying.
	struct position positions[2], *frame = &positions[0], *caller = &positions[1];

	frame->registers = registers;
	frame->is_return = false;
	if (!step_enter(target, frame, out))
		return ROOT_UNWIND_FAILED;
	while (!is_root(target, frame, out)) {
		size_t index = out->count - 1;

		if (out->count >= MAX_USER_FRAMES)
			return ROOT_TOO_DEEP;
		enum caller result = step_to_caller(target, frame, caller, out);

		if (result != CALLER_ADDED)
			result = recover(&walk, index, result, frame, caller);
		if (result != CALLER_ADDED)
			return root_after(result, &frame->rule);
		struct position *done = frame;

		frame = caller;
		caller = done;
	}
	return ROOT_COMPLETE;
}

static enum chain_link link_of(const struct arch *arch, const struct rule *rule)
{
	if (rule->kind != RULE_OFFSETS && rule->kind != RULE_GO_SWITCH)
		return LINK_SKIPS;
	unsigned fp_index = 0;

	while (arch->preserved[fp_index] != arch->fp)
		fp_index++;
	if (rule->slots[fp_index] == SLOT_UNCHANGED)
		return LINK_SKIPS;
	return arch->has_link_register || rule->cfa_register == arch->fp || rule->has_frame_record
		       ? LINK_DIRECT
		       : LINK_BROKEN;
}

static enum trace_root check_addresses(const struct unwind_target *target, struct bytes addresses,
				       bool are_by_frame_pointer, stack_frame_list *out)
{
	struct cursor words = cursor_over(addresses);
	enum chain_link link = LINK_DIRECT;
	struct rule rule;

	for (bool is_return = false; cursor_left(&words) && link != LINK_BROKEN; is_return = true) {
		struct stack_frame frame = { cursor_le64(&words), .is_return = is_return };
		size_t before = out->count;

		if (link == LINK_SKIPS)
			vector_push(out, (struct stack_frame){ .kind = STACK_FRAME_GAP });
		size_t with_gap = out->count;

		if (!step_add_frame(target, frame, &rule, out)) {
			if (out->count == with_gap) {
				out->count = before;
				break;
			}
			// There is no file to check the address against, so it is trusted.
			rule = (struct rule){ .kind = RULE_NO_DATA };
		}
		if (rule.kind == RULE_ROOT)
			return ROOT_COMPLETE;
		if (are_by_frame_pointer)
			link = rule.kind == RULE_NO_DATA
				       ? no_data_link(target, &rule, frame.address, is_return)
				       : link_of(target->arch, &rule);
	}
	return ROOT_UNWIND_FAILED;
}

enum trace_root unwind_check_chain(const struct unwind_target *target, struct bytes chain,
				   stack_frame_list *out)
{
	return check_addresses(target, chain, true, out);
}

enum trace_root unwind_check_frames(const struct unwind_target *target, struct bytes addresses,
				    stack_frame_list *out)
{
	return check_addresses(target, addresses, false, out);
}
