// A rule that was derived from instructions is applied like any other, but its result is believed
// only if the call before the return address can lead to the frame's code.
//
// Most generated code keeps a frame pointer, and changes too often to be worth analysing. So it is
// analysed only as far as the first frame that is linked, and the links are followed from there.
#include "unwind/no_data.h"

#include "unwind/analysis/derived_rule.h"
#include "unwind/generated_rules.h"

enum {
	WORD = 8
};

static enum step evaluate(const struct unwind_target *target, const struct registers *registers,
			  struct value value, uint64_t *out)
{
	unsigned sp = target->arch->sp;
	bool may_be_in_red_zone = value.base == sp || !registers_have(registers, sp);

	if (!registers_have(registers, value.base) ||
	    (value.addend.sign && !registers_have(registers, value.addend.reg)))
		return STEP_FAILED;
	*out = registers->value[value.base];
	for (unsigned i = 0;; i++) {
		if (value.addend.sign && value.addend.loads_before == i)
			*out += value.addend.sign * registers->value[value.addend.reg];
		if (i == value.loads)
			break;
		uint64_t slot = *out + value.load_offsets[i];

		// Any other slot below sp is one that the prologue has yet to push.
		if (!may_be_in_red_zone && slot < registers->value[sp])
			return STEP_FAILED;
		if (!target_read_word(target, slot, out))
			return STEP_OUT_OF_STACK;
	}
	*out += value.offset;
	return STEP_DONE;
}

static void restore(const struct unwind_target *target, const struct registers *registers,
		    struct value value, unsigned number, struct registers *caller)
{
	uint64_t word;

	if (evaluate(target, registers, value, &word) == STEP_DONE)
		registers_set(caller, number, word);
}

// A process's own code is read only to see that a call is there.
static bool may_have_called(const struct unwind_target *target, uint64_t return_address,
			    uint64_t address)
{
	struct code caller, callee;
	uint8_t call[MAX_CALL_SIZE];

	if (!target->find_code(target->context, return_address - 1, &caller) ||
	    !target->find_code(target->context, address, &callee))
		return false;
	if (!caller.is_generated)
		return !caller.rules ||
		       rules_call_may_reach(caller.rules, return_address - caller.bias,
					    caller.rules == callee.rules ? address - callee.bias
									 : 0);
	return !callee.is_generated || !target->read_generated_code ||
	       target->read_generated_code(target->context, return_address - sizeof(call), call,
					   sizeof(call)) != sizeof(call) ||
	       target->arch->ends_with_call((struct bytes){ call, sizeof(call) });
}

static void restore_all(const struct unwind_target *target, const struct derived_rule *rule,
			const struct registers *registers, struct registers *caller)
{
	const struct arch *arch = target->arch;

	restore(target, registers, rule->sp, arch->sp, caller);
	for (unsigned i = 0; i < arch->preserved_count - 1; i++)
		restore(target, registers, rule->preserved[i], arch->preserved[i], caller);
}

static enum step step_by_derived_rule(const struct unwind_target *target,
				      const struct derived_rule *rule, struct registers *registers)
{
	const struct arch *arch = target->arch;
	struct registers caller = *registers;
	enum step status = evaluate(target, registers, rule->return_address, &caller.pc);
	uint64_t second;

	if (status != STEP_DONE)
		return status;
	if (evaluate(target, registers, rule->second_opinion, &second) == STEP_DONE &&
	    second != caller.pc)
		return STEP_FAILED;
	caller.known &= rule->unchanged;
	if (!rule->return_address.loads) // Or a caller of the same kind would return there again.
		registers_forget(&caller, rule->return_address.base);
	restore_all(target, rule, registers, &caller);

	bool goes_down = registers_have(registers, arch->sp) && registers_have(&caller, arch->sp) &&
			 caller.value[arch->sp] < registers->value[arch->sp];

	if (goes_down || !may_have_called(target, arch->strip_signature(caller.pc), registers->pc))
		return STEP_FAILED;
	*registers = caller;
	return STEP_DONE;
}

static enum step step_by_frame_pointer(const struct unwind_target *target,
				       struct registers *registers)
{
	const struct arch *arch = target->arch;
	uint64_t record = registers->value[arch->fp], next_record, return_address;

	if (!registers_have(registers, arch->fp) || !record || record % WORD ||
	    (registers_have(registers, arch->sp) && record < registers->value[arch->sp]))
		return STEP_FAILED;
	if (!target_read_word(target, record, &next_record) ||
	    !target_read_word(target, record + WORD, &return_address))
		return STEP_OUT_OF_STACK;
	// Nothing says that the register was a frame pointer, so a zero is no proof of a root.
	if (!return_address || next_record == record)
		return STEP_FAILED;
	registers->pc = return_address;
	registers->known = 0;
	registers_set(registers, arch->fp, next_record);
	// Only on x86-64 is the record sure to be at the top of its frame.
	if (!arch->has_link_register)
		registers_set(registers, arch->sp, record + 2 * WORD);
	return STEP_DONE;
}

// Such a step leaves nothing else known.
static bool came_by_frame_pointer(const struct arch *arch, const struct registers *registers)
{
	return !(registers->known & ~(UINT64_C(1) << arch->fp | UINT64_C(1) << arch->sp));
}

static struct value saved_frame_pointer(const struct arch *arch, const struct derived_rule *rule)
{
	unsigned i = 0;

	while (arch->preserved[i] != arch->fp)
		i++;
	return rule->preserved[i];
}

// Where the caller's frame pointer lies just below the return address, or else an unknown value.
static struct value frame_record(const struct arch *arch, const struct derived_rule *rule)
{
	struct value fp = saved_frame_pointer(arch, rule);

	return value_is_loaded(fp) && value_equal(value_at(value_plus(value_address(fp), WORD)),
						  rule->return_address)
		       ? value_address(fp)
		       : VALUE_UNKNOWN;
}

static bool is_linked(const struct unwind_target *target, const struct derived_rule *rule,
		      const struct registers *registers)
{
	uint64_t record;

	return evaluate(target, registers, frame_record(target->arch, rule), &record) ==
		       STEP_DONE &&
	       registers_have(registers, target->arch->fp) &&
	       record == registers->value[target->arch->fp];
}

static bool is_generated_without_rule(const struct unwind_target *target, uint64_t return_address)
{
	struct code code;

	return target->find_code(target->context, return_address - 1, &code) && code.is_generated &&
	       !code.rules && !code.rule && !generated_rules_find(target, return_address, true);
}

static enum step step_in_generated_code(const struct unwind_target *target, bool is_return,
					struct registers *registers)
{
	const struct derived_rule *rule =
		came_by_frame_pointer(target->arch, registers)
			? NULL
			: generated_rules_find(target, registers->pc, is_return);

	if (!rule || is_linked(target, rule, registers))
		return step_by_frame_pointer(target, registers);
	enum step status = step_by_derived_rule(target, rule, registers);

	// A JIT that makes calls from unlinked frames keeps no frame pointer to fall back on.
	if (status == STEP_DONE && is_return &&
	    is_generated_without_rule(target, target->arch->strip_signature(registers->pc)))
		registers_forget(registers, target->arch->fp);
	return status;
}

enum step no_data_step(const struct unwind_target *target, const struct rule *rule, bool is_return,
		       struct registers *registers)
{
	if (rule->no_data == NO_DATA_GENERATED)
		return step_in_generated_code(target, is_return, registers);
	const struct derived_rule *derived =
		rule->no_data == NO_DATA_FALSE_LINK
			? generated_rules_find(target, registers->pc, is_return)
			: rule->derived;

	return derived && !derived->ends_at_jump ? step_by_derived_rule(target, derived, registers)
						 : STEP_FAILED;
}

bool no_data_take_jump(const struct unwind_target *target, const struct rule *rule,
		       const struct registers *registers, struct registers *out)
{
	if (rule->kind != RULE_NO_DATA || !rule->derived || !rule->derived->ends_at_jump)
		return false;
	*out = *registers;
	out->known &= rule->derived->unchanged;
	restore_all(target, rule->derived, registers, out);
	return evaluate(target, registers, rule->derived->return_address, &out->pc) == STEP_DONE;
}

bool no_data_returns_to(const struct unwind_target *target, const struct rule *rule,
			const struct registers *registers, uint64_t return_address)
{
	uint64_t found;

	return evaluate(target, registers, rule->derived->return_address, &found) == STEP_DONE &&
	       target->arch->strip_signature(found) == return_address;
}

bool no_data_is_root(const struct arch *arch, const struct rule *rule,
		     const struct registers *registers)
{
	return rule->no_data == NO_DATA_AFTER_CLONE && registers_have(registers, arch->result) &&
	       !registers->value[arch->result];
}

enum chain_link no_data_link(const struct unwind_target *target, const struct rule *rule,
			     uint64_t address, bool is_return)
{
	const struct arch *arch = target->arch;
	const struct derived_rule *derived = rule->derived;

	if (rule->no_data == NO_DATA_FALSE_LINK)
		return LINK_SKIPS;
	if (rule->no_data == NO_DATA_GENERATED && !is_return)
		derived = generated_rules_find(target, address, is_return);
	if (!derived ||
	    (!derived->lacks_frame_pointer && value_is_computable(frame_record(arch, derived))))
		return LINK_DIRECT;
	return value_equal(saved_frame_pointer(arch, derived), value_of_register(arch->fp))
		       ? LINK_SKIPS
		       : LINK_BROKEN;
}
