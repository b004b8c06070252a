#include "unwind/recovery.h"

#include "unwind/analysis/derived_rule.h"
#include "unwind/no_data.h"

enum {
	MAX_HELPER_DEPTH = 3
};

// Lends the rule that the instructions give, or returns NULL.
static const struct rule *analyze(const struct unwind_target *target, uint64_t address,
				  bool is_return)
{
	struct code code;

	if (!target->find_code(target->context, address - is_return, &code) || !code.rules ||
	    code.is_generated)
		return NULL;
	const struct rule *rule = rules_analyze(code.rules, address - code.bias, is_return);

	return rule && !rule->derived->ends_at_jump ? rule : NULL;
}

// Assembly counts on its own helpers to keep registers that the ABI lets them change. Gives the
// frame those that will still have their sampled values when its callees have returned.
static bool add_kept_registers(const struct walk *walk, size_t index, struct registers *registers)
{
	const struct arch *arch = walk->target->arch;
	uint64_t kept = walk->sampled->known & ~registers->known;

	if (index - walk->first > MAX_HELPER_DEPTH)
		return false;
	kept &= ~(UINT64_C(1) << arch->sp | UINT64_C(1) << arch->return_address);
	for (size_t i = walk->first; i < index && kept; i++) {
		const struct stack_frame *callee = &walk->frames->items[i];
		const struct rule *rule = analyze(walk->target, callee->address, callee->is_return);

		// The frame after a signal's has other registers than those that were sampled.
		kept &= rule && callee[1].is_return ? rule->derived->unchanged : 0;
	}
	for (unsigned number = 0; number < arch->register_count; number++) {
		if (kept >> number & 1)
			registers_set(registers, number, walk->sampled->value[number]);
	}
	return kept;
}

// Of a thread that is blocked, /proc gives only sp and pc. Most frames have a fixed size, so the
// first that needs the frame pointer can work it out.
static bool step_without_frame_pointer(const struct walk *walk, size_t index, struct position frame,
				       struct position *caller)
{
	const struct unwind_target *target = walk->target;
	const struct arch *arch = target->arch;
	struct registers *registers = &frame.registers;
	struct code code;
	int32_t offset;

	if (registers_have(registers, arch->fp) || !registers_have(registers, arch->sp) ||
	    !target->find_code(target->context, registers->pc - frame.is_return, &code) ||
	    !code.rules || code.is_generated ||
	    !rules_find_frame_pointer(code.rules, registers->pc - code.bias, frame.is_return,
				      &offset))
		return false;
	registers_set(registers, arch->fp, registers->value[arch->sp] + offset);
	if (step_to_caller(target, &frame, caller, walk->frames) == CALLER_ADDED)
		return true;
	walk->frames->count = index + 1;
	return false;
}

static bool has_unwind_data(const struct rule *rule)
{
	return (rule->kind == RULE_OFFSETS || rule->kind == RULE_EXPRESSIONS) &&
	       !rule->is_signal_frame;
}

// A frame that is about to jump through a register has the caller of the jump's target, which the
// sample's registers give. The frame must be empty there, as after a tail call. Otherwise the jump
// may be a longjmp or an exception, and lead into one of the callers.
static bool step_from_jump_target(const struct walk *walk, size_t index,
				  const struct position *frame, struct position *caller)
{
	const struct unwind_target *target = walk->target;
	unsigned sp = target->arch->sp;
	uint64_t empty_size = target->arch->has_link_register ? 0 : sizeof(uint64_t);
	struct position next = { .is_return = false };

	if (!no_data_take_jump(target, &frame->rule, &frame->registers, &next.registers) ||
	    !registers_have(&next.registers, sp))
		return false;
	bool has_rule = step_enter(target, &next, walk->frames) &&
			(has_unwind_data(&next.rule) ||
			 (next.rule.kind == RULE_NO_DATA && next.rule.derived));

	walk->frames->count = index + 1;
	if (has_rule && step_to_caller(target, &next, caller, walk->frames) == CALLER_ADDED &&
	    registers_have(&caller->registers, sp) &&
	    caller->registers.value[sp] == next.registers.value[sp] + empty_size)
		return true;
	walk->frames->count = index + 1;
	return false;
}

enum caller recover(const struct walk *walk, size_t index, enum caller result,
		    const struct position *frame, struct position *caller)
{
	const struct unwind_target *target = walk->target;
	struct position retried = *frame;

	// The copy has to end in some frame, which casts no doubt on that frame's rule.
	if (result == CALLER_UNREADABLE ||
	    (result == CALLER_OUT_OF_STACK && (frame->is_return || !target->stack.size)))
		return result;
	if (result == CALLER_NOT_FOUND && step_from_jump_target(walk, index, frame, caller))
		return CALLER_ADDED;
	if (result == CALLER_NOT_FOUND && add_kept_registers(walk, index, &retried.registers))
		result = step_to_caller(target, &retried, caller, walk->frames);
	if (result == CALLER_ADDED || result == CALLER_UNREADABLE)
		return result;
	if (result == CALLER_NOT_FOUND && step_without_frame_pointer(walk, index, retried, caller))
		return CALLER_ADDED;

	const struct rule *rule = has_unwind_data(&frame->rule)
					  ? analyze(target, frame->registers.pc, frame->is_return)
					  : NULL;

	// Zeros and function pointers are common on a stack, so wrong data often finds one.
	if (result == CALLER_NONE && rule &&
	    no_data_returns_to(target, rule, &retried.registers, caller->registers.pc))
		return CALLER_NONE;
	if (rule) {
		walk->frames->count = index + 1;
		retried.rule = *rule;
		retried.rule.caller_check = frame->rule.caller_check;
		if (step_to_caller(target, &retried, caller, walk->frames) == CALLER_ADDED)
			return CALLER_ADDED;
	}
	walk->frames->count = index + 1;
	return result == CALLER_OUT_OF_STACK ? result : CALLER_NOT_FOUND;
}
