// A function that switches stacks has its frame on the goroutine's stack, and its callees on the
// system stack. Two things lead back: the sp that it saved in the goroutine's `g`, and the frame
// pointer. The first is right even if the stack has been moved since, so it is tried first.
#include "unwind/go_switch.h"

#include "unwind/go_thread.h"

enum {
	WORD = 8,
	X86_G_REGISTER = 14,
	ARM_G_REGISTER = 28,
	SCHEDULER_REACH = 4, // Frames from morestack to the one that gives up the goroutine.
};

static bool read_word(const void *target, uint64_t address, uint64_t *out)
{
	return target_read_word(target, address, out);
}

static bool find_goroutine(const struct unwind_target *target, const struct registers *registers,
			   struct go_thread *out)
{
	unsigned g = target->arch->has_link_register ? ARM_G_REGISTER : X86_G_REGISTER;

	return registers_have(registers, g) &&
	       go_thread_find(read_word, target, registers->value[g], out) &&
	       go_stack_holds(out, out->saved_sp);
}

// The runtime also calls C from the system stack, and then has callers there.
static bool calls_c_for(const struct unwind_target *target, const struct registers *registers,
			const struct go_thread *thread)
{
	const struct arch *arch = target->arch;
	uint64_t saved_g;

	if (!arch->has_link_register)
		return registers_have(registers, arch->fp) &&
		       go_stack_holds(thread, registers->value[arch->fp]);
	return target_read_word(target, registers->value[arch->sp], &saved_g) &&
	       saved_g == thread->goroutine;
}

static bool calls_on_system_stack(const struct rule *rule)
{
	return rule->go_role == GO_ROLE_SYSTEM_STACK || rule->go_role == GO_ROLE_C_CALL;
}

static bool keeps_frame_pointer(const struct arch *arch, const struct rule *rule)
{
	return rule->has_frame_record &&
	       (rule->go_role == GO_ROLE_MOVES_SP ||
		(calls_on_system_stack(rule) && !arch->has_link_register));
}

static bool restore_saved_sp(const struct unwind_target *target, const struct rule *rule,
			     struct registers *registers)
{
	unsigned sp = target->arch->sp;
	struct go_thread thread;

	if (!registers_have(registers, sp) || !find_goroutine(target, registers, &thread))
		return false;
	// The switch itself makes calls, before which the saved sp is an old one.
	if (go_stack_holds(&thread, registers->value[sp]))
		return true;
	if (rule->go_role == GO_ROLE_C_CALL && !calls_c_for(target, registers, &thread))
		return false;
	registers->value[sp] = thread.saved_sp;
	return true;
}

enum step go_switch_restore_sp(const struct unwind_target *target, const struct rule *rule,
			       bool is_return, struct registers *registers)
{
	const struct arch *arch = target->arch;

	if (is_return && calls_on_system_stack(rule) && restore_saved_sp(target, rule, registers))
		return STEP_DONE;
	if (keeps_frame_pointer(arch, rule) && registers_have(registers, arch->fp)) {
		// The record is just below the frame on Arm, and at its top on x86-64.
		int64_t distance = arch->has_link_register ? WORD : 2 * WORD - rule->cfa_offset;

		registers_set(registers, arch->sp, registers->value[arch->fp] + distance);
		return STEP_DONE;
	}
	if (!is_return)
		return STEP_DONE; // It may not have switched yet. CALLER_CHECK_GO_SWITCH will tell.
	return rule->go_role == GO_ROLE_OPAQUE ? STEP_FAILED : STEP_OUT_OF_STACK;
}

enum step go_switch_step_to_goroutine(const struct unwind_target *target,
				      struct registers *registers)
{
	struct go_thread thread;

	if (!find_goroutine(target, registers, &thread))
		return STEP_OUT_OF_STACK;
	*registers = (struct registers){ .pc = thread.saved_pc };
	registers_set(registers, target->arch->sp, thread.saved_sp);
	if (target->arch->has_link_register)
		registers_set(registers, target->arch->return_address, thread.saved_link);
	return STEP_DONE;
}

bool go_switch_has_left_goroutine(const struct unwind_target *target,
				  const stack_frame_list *frames)
{
	for (size_t back = 1; back < frames->count && back <= SCHEDULER_REACH; back++) {
		const struct stack_frame *frame = vector_last(frames) - back;
		struct code code;

		if (target->find_code(target->context, stack_frame_code(frame), &code) &&
		    code.rules &&
		    rules_find(code.rules, frame->address - code.bias, frame->is_return)->go_role ==
			    GO_ROLE_SCHEDULER)
			return true;
	}
	return false;
}
