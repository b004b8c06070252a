#include "runtimes/hotspot/emulation.h"

#include <elf.h>

enum {
	MAX_STEPS = 256,
	NEAR_SP = 1 << 16, // A store that is farther away is not to the frame.
};

struct instruction instruction_at(const struct jvm *jvm, struct memory_range code, uint64_t address,
				  enum decode_detail detail)
{
	uint64_t at = address - code.start;

	if (at >= code.bytes.size)
		return (struct instruction){ .size = 1, .flow = FLOW_STOP };
	return jvm->arch->decoder->decode(
		jvm->decoder, (struct bytes){ code.bytes.data + at, code.bytes.size - at }, address,
		detail);
}

void emulation_start(struct emulation *run, const struct jvm *jvm,
		     const struct unwind_target *target, struct memory_range code,
		     const struct registers *registers)
{
	*run = (struct emulation){ jvm, target, code, .registers = *registers };
}

bool emulation_load(const struct emulation *run, uint64_t address, uint64_t *out)
{
	for (unsigned i = run->store_count; i--;) {
		if (run->stores[i].address == address) {
			*out = run->stores[i].value;
			return run->stores[i].is_known;
		}
	}
	return target_read_word(run->target, address, out);
}

// False if there is no more room.
static bool store(struct emulation *run, uint64_t address, unsigned reg)
{
	const struct registers *registers = &run->registers;
	bool is_known = registers_have(registers, reg);
	uint64_t old;

	if (address - registers->value[run->jvm->arch->sp] + NEAR_SP > 2 * NEAR_SP ||
	    (!is_known && !emulation_load(run, address, &old)))
		return true;
	if (run->store_count == MAX_EMULATED_STORES)
		return false;
	run->stores[run->store_count++] =
		(struct emulated_store){ address, is_known ? registers->value[reg] : 0, is_known };
	return true;
}

// What is pushed after sp has been aligned can still be found, if sp keeps some value.
static void forget(struct emulation *run, unsigned reg)
{
	if (reg == run->jvm->arch->sp)
		run->is_sp_rough = true;
	else if (reg != NO_REGISTER)
		registers_forget(&run->registers, reg);
}

static bool apply(struct emulation *run, const struct effect *effect)
{
	struct registers *registers = &run->registers;
	bool has_base = registers_have(registers, effect->base);
	bool is_known = has_base || effect->base == NO_REGISTER;
	uint64_t value = (has_base ? registers->value[effect->base] : 0) + effect->offset;
	unsigned sp = run->jvm->arch->sp;

	switch (effect->kind) {
	case EFFECT_COMPARE:
		return true;
	case EFFECT_STORE:
		return !is_known || store(run, value, effect->reg);
	case EFFECT_SET:
		break;
	case EFFECT_ADD:
		is_known = is_known && registers_have(registers, effect->index);
		value += is_known ? registers->value[effect->index] * effect->scale : 0;
		break;
	case EFFECT_LOAD:
		is_known = is_known && emulation_load(run, value, &value);
		break;
	default:
		is_known = false;
	}
	if (!is_known || effect->reg == NO_REGISTER) {
		forget(run, effect->reg);
		return true;
	}
	registers_set(registers, effect->reg, value);
	run->is_sp_rough &= effect->reg != sp || effect->base == sp;
	return true;
}

static void pass_call(struct emulation *run)
{
	const struct arch *arch = run->jvm->arch;
	uint64_t kept = UINT64_C(1) << arch->sp;

	for (unsigned i = 0; i < arch->preserved_count - 1; i++)
		kept |= UINT64_C(1) << arch->preserved[i];
	run->registers.known &= kept;
}

// A branch is taken only when it is met again, which is the way out of a loop.
static bool takes_branch(struct emulation *run, uint64_t address)
{
	for (unsigned i = 0; i < MAX_EMULATED_BRANCHES; i++) {
		if (run->branches[i] == address)
			return true;
	}
	run->branches[run->branch_count++ % MAX_EMULATED_BRANCHES] = address;
	return false;
}

static enum flow jump(struct emulation *run, uint64_t target)
{
	run->registers.pc = target;
	run->knows_exit = true;
	return target - run->code.start < run->code.bytes.size ? FLOW_NEXT : FLOW_JUMP;
}

enum flow emulation_step(struct emulation *run)
{
	struct registers *registers = &run->registers;
	struct instruction instruction =
		instruction_at(run->jvm, run->code, registers->pc, DECODE_EFFECTS);

	for (unsigned i = 0; i < instruction.effect_count; i++) {
		if (!apply(run, &instruction.effects[i]))
			return FLOW_STOP;
	}
	for (uint64_t left = instruction.overwritten; left; left &= left - 1)
		forget(run, __builtin_ctzll(left));
	registers->pc += instruction.size;
	switch (instruction.flow) {
	case FLOW_NEXT:
	case FLOW_PADDING:
		return FLOW_NEXT;
	case FLOW_BRANCH:
		return takes_branch(run, registers->pc) ? jump(run, instruction.target) : FLOW_NEXT;
	case FLOW_JUMP:
		return jump(run, instruction.target);
	case FLOW_CALL:
		pass_call(run);
		return FLOW_CALL;
	case FLOW_RETURN:
	case FLOW_INDIRECT_JUMP:
		run->knows_exit = registers_have(registers, instruction.target_register);
		registers->pc = run->knows_exit ? registers->value[instruction.target_register] : 0;
		return instruction.flow;
	default:
		return FLOW_STOP;
	}
}

enum flow emulation_run(struct emulation *run)
{
	for (int i = 0; i < MAX_STEPS; i++) {
		enum flow flow = emulation_step(run);

		if (flow != FLOW_NEXT && flow != FLOW_CALL)
			return flow;
	}
	return FLOW_STOP;
}

enum step emulation_returned(const struct emulation *run, struct registers *caller)
{
	*caller = run->registers;
	return run->knows_exit && !run->is_sp_rough ? STEP_DONE : STEP_FAILED;
}

enum step emulation_threw(const struct emulation *run, struct registers *caller)
{
	unsigned return_address = run->jvm->arch->elf_machine == EM_AARCH64 ? 3 : 1; // x3, rdx

	*caller = run->registers;
	caller->pc = caller->value[return_address];
	return registers_have(caller, return_address) && !run->is_sp_rough ? STEP_DONE
									   : STEP_FAILED;
}

enum step emulation_step_to_top(const struct emulation *run, uint64_t top, struct registers *caller)
{
	uint64_t fp, pc;

	if (!emulation_load(run, top - 16, &fp) || !emulation_load(run, top - 8, &pc))
		return STEP_OUT_OF_STACK;
	set_caller(run->jvm->arch, pc, top, fp, caller);
	return STEP_DONE;
}

enum step emulation_tail_called(const struct emulation *run, struct registers *caller)
{
	const struct arch *arch = run->jvm->arch;
	uint64_t sp = run->registers.value[arch->sp];

	*caller = run->registers;
	if (arch->has_link_register) {
		caller->pc = caller->value[arch->return_address];
		return registers_have(caller, arch->return_address) ? STEP_DONE : STEP_FAILED;
	}
	registers_set(caller, arch->sp, sp + sizeof(uint64_t));
	return emulation_load(run, sp, &caller->pc) ? STEP_DONE : STEP_FAILED;
}
