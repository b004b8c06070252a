// A wrong step would produce believable but false callers, so each return address must lie in
// executable memory, just after a call instruction.
#include "unwind/step.h"

#include "unwind/expression.h"
#include "unwind/go_switch.h"
#include "unwind/libunwind_step.h"
#include "unwind/no_data.h"

static void adapt_to_generated_code(const struct code *code, struct rule *rule)
{
	if (code->rule)
		*rule = *code->rule;
	else if (!code->rules || rule->kind != RULE_OFFSETS)
		*rule = (struct rule){ .kind = RULE_NO_DATA, .no_data = NO_DATA_GENERATED };
	// Generated code may have changed since the sample, so its bytes prove nothing.
	rule->was_called = true;
	rule->is_synthetic_return = false;
}

enum code_kind {
	CODE_UNMAPPED,
	CODE_UNREADABLE, // Its file could not be read, so there is no rule.
	CODE_IN_FILE,
	CODE_GENERATED,
};

static enum code_kind find_rule(const struct unwind_target *target, uint64_t address,
				bool is_return, struct rule *out)
{
	struct code code;

	if (!target->find_code(target->context, address - is_return, &code))
		return CODE_UNMAPPED;
	if (code.rules)
		*out = *rules_find(code.rules, address - code.bias, is_return);
	if (!code.is_generated)
		return code.rules ? CODE_IN_FILE : CODE_UNREADABLE;
	adapt_to_generated_code(&code, out);
	return CODE_GENERATED;
}

static bool find_cfa(const struct arch *arch, const struct rule *rule,
		     const struct registers *registers, uint64_t *cfa)
{
	if (registers_have(registers, rule->cfa_register)) {
		*cfa = registers->value[rule->cfa_register] + rule->cfa_offset;
		return true;
	}
	// On Arm a frame record does not give sp, but it lies where the rule has saved fp.
	int32_t fp_slot = rule->slots[arch->preserved_count - 2];

	*cfa = registers->value[arch->fp] - fp_slot;
	return arch->has_link_register && rule->cfa_register == arch->sp &&
	       fp_slot != SLOT_UNCHANGED && registers_have(registers, arch->fp);
}

static enum step step_by_offsets(const struct unwind_target *target, const struct rule *rule,
				 const struct registers *registers, struct registers *caller)
{
	const struct arch *arch = target->arch;
	uint64_t cfa, sp = registers_have(registers, arch->sp) ? registers->value[arch->sp] : 0;
	uint64_t usable = registers->known, known = 0;

	if (!find_cfa(arch, rule, registers, &cfa) || cfa < sp)
		return STEP_FAILED;
	if (!arch->has_link_register)
		usable &= ~(UINT64_C(1) << arch->return_address);
	for (unsigned i = 0, count = arch->preserved_count; i < count; i++) {
		unsigned number = arch->preserved[i];
		uint64_t slot = cfa + rule->slots[i], bit = UINT64_C(1) << number;

		// A slot below sp has been popped by an epilogue: the register has its value back.
		if (rule->slots[i] == SLOT_UNCHANGED || slot < sp) {
			caller->value[number] = registers->value[number];
			known |= usable & bit;
		} else if (target_read_word(target, slot, &caller->value[number])) {
			known |= bit;
		} else if (number == arch->return_address) {
			return STEP_OUT_OF_STACK;
		}
	}
	if (!(known >> arch->return_address & 1))
		return STEP_FAILED;
	caller->known = known;
	caller->pc = caller->value[arch->return_address];
	registers_set(caller, arch->sp, cfa);
	return STEP_DONE;
}

static enum step step_over_signal(const struct unwind_target *target, struct registers *registers)
{
	const struct arch *arch = target->arch;
	uint64_t context = registers->value[arch->sp];

	if (!registers_have(registers, arch->sp))
		return STEP_FAILED;
	for (unsigned i = 0; i < arch->register_count; i++) {
		if (!target_read_word(target, context + arch->signal_slots[i],
				      &registers->value[i]))
			return STEP_OUT_OF_STACK;
	}
	registers->known = (UINT64_C(1) << arch->register_count) - 1;
	return target_read_word(target, context + arch->signal_pc, &registers->pc)
		       ? STEP_DONE
		       : STEP_OUT_OF_STACK;
}

static enum step step_over_go_switch(const struct unwind_target *target, const struct rule *rule,
				     bool is_return, struct registers *registers)
{
	if (go_switch_is_morestack(rule, is_return))
		return go_switch_step_to_goroutine(target, registers);
	enum step status = go_switch_restore_sp(target, rule, is_return, registers);

	return status == STEP_DONE ? step_by_offsets(target, rule, registers, registers) : status;
}

// For all but RULE_OFFSETS. Replaces the registers with the caller's.
__attribute__((noinline)) static enum step step_in_place(const struct unwind_target *target,
							 const struct rule *rule, bool is_return,
							 struct registers *registers)
{
	if (rule->kind == RULE_GO_SWITCH)
		return step_over_go_switch(target, rule, is_return, registers);
	if (rule->kind == RULE_SIGRETURN)
		return step_over_signal(target, registers);
	if (rule->kind == RULE_NO_DATA)
		return no_data_step(target, rule, is_return, registers);

	enum step status = expression_step(target, rule->frame, registers);

	return status == STEP_UNSUPPORTED ? libunwind_step(target, is_return, registers) : status;
}

bool step_add_frame(const struct unwind_target *target, struct stack_frame frame, struct rule *rule,
		    stack_frame_list *out)
{
	enum code_kind code = find_rule(target, frame.address, frame.is_return, rule);

	if (code < CODE_IN_FILE) {
		if (!frame.is_return || code == CODE_UNREADABLE)
			vector_push(out, frame);
		return false;
	}
	bool is_entered_at_address = rule->is_signal_frame || rule->is_synthetic_return;

	if (frame.is_return && !rule->was_called && !is_entered_at_address &&
	    rule->kind != RULE_ROOT)
		return false;
	frame.kind = code == CODE_GENERATED ? STACK_FRAME_JIT : STACK_FRAME_NATIVE;
	frame.is_thread_root = rule->kind == RULE_ROOT && rule->was_called;
	frame.is_return = rule->is_past_end || (frame.is_return && !is_entered_at_address);
	vector_push(out, frame);
	return true;
}

bool step_enter(const struct unwind_target *target, struct position *frame, stack_frame_list *out)
{
	const struct registers *registers = &frame->registers;
	unsigned sp = target->arch->sp, fp = target->arch->fp;
	struct stack_frame added = {
		.address = registers->pc,
		.sp = registers_have(registers, sp) ? registers->value[sp] : 0,
		.fp = registers_have(registers, fp) ? registers->value[fp] : 0,
		.is_return = frame->is_return,
	};

	return step_add_frame(target, added, &frame->rule, out);
}

static bool is_rejected(const struct unwind_target *target, uint64_t return_address,
			enum caller_check caller_check)
{
	struct code code;

	return caller_check != CALLER_CHECK_NONE &&
	       target->find_code(target->context, return_address - 1, &code) && code.rules &&
	       !code.is_generated &&
	       rules_reject_caller(code.rules, return_address - code.bias, caller_check);
}

// Sets the caller's registers and is_return.
static enum step step(const struct unwind_target *target, const struct position *frame,
		      struct position *caller)
{
	const struct rule *rule = &frame->rule;
	struct registers *registers = &caller->registers;
	enum step status = STEP_UNSUPPORTED;

	if (target->step_in_runtime) {
		*registers = frame->registers;
		status = target->step_in_runtime(target->context, frame->is_return, registers);
	}
	if (status == STEP_UNSUPPORTED && rule->kind == RULE_OFFSETS) {
		status = step_by_offsets(target, rule, &frame->registers, registers);
	} else if (status == STEP_UNSUPPORTED) {
		*registers = frame->registers;
		status = step_in_place(target, rule, frame->is_return, registers);
	}
	caller->is_return = !rule->is_signal_frame && status != STEP_DONE_TO_ENTRY;
	if (status == STEP_DONE_TO_ENTRY)
		return STEP_DONE;
	if (status != STEP_DONE || !caller->is_return)
		return status;
	registers->pc = target->arch->strip_signature(registers->pc);
	// The call overwrote the link register, unless it was to morestack, which restores it.
	if (!go_switch_is_morestack(rule, frame->is_return))
		registers_forget(registers, target->arch->return_address);
	return is_rejected(target, registers->pc, rule->caller_check) ? STEP_FAILED : STEP_DONE;
}

// It runs for every frame, and takes a fifth less time with no calls between its parts.
__attribute__((flatten)) enum caller step_to_caller(const struct unwind_target *target,
						    const struct position *frame,
						    struct position *caller, stack_frame_list *out)
{
	enum step status = step(target, frame, caller);
	size_t count = out->count;

	if (status != STEP_DONE)
		return status == STEP_OUT_OF_STACK ? CALLER_OUT_OF_STACK : CALLER_NOT_FOUND;
	if (caller->is_return && !caller->registers.pc)
		return CALLER_NONE;
	if (!step_enter(target, caller, out))
		return out->count > count ? CALLER_UNREADABLE : CALLER_NOT_FOUND;
	return caller->rule.is_synthetic_return ? CALLER_NONE : CALLER_ADDED;
}
