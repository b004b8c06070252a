#include "unwind/expression.h"

#include <dwarf.h>

enum {
	MAX_OPERANDS = 16
};

struct machine {
	const struct unwind_target *target;
	const struct registers *registers;
	uint64_t cfa;

	uint64_t operands[MAX_OPERANDS];
	size_t depth;
	bool is_value; // The result is the register's value, not where it was saved.
	enum step status; // The first failure sticks.
};

static void fail(struct machine *machine, enum step status)
{
	if (machine->status == STEP_DONE)
		machine->status = status;
}

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth < MAX_OPERANDS)
		machine->operands[machine->depth++] = value;
	else
		fail(machine, STEP_UNSUPPORTED);
}

static uint64_t pop(struct machine *machine)
{
	if (machine->depth)
		return machine->operands[--machine->depth];
	fail(machine, STEP_FAILED);
	return 0;
}

static void push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
	const struct arch *arch = machine->target->arch;

	if (number == arch->return_address && !arch->has_link_register)
		push(machine, machine->registers->pc + offset); // As the rule for PLT stubs does.
	else if (registers_have(machine->registers, number))
		push(machine, machine->registers->value[number] + offset);
	else
		fail(machine, STEP_FAILED);
}

static void dereference(struct machine *machine)
{
	uint64_t value = 0;

	if (!target_read_word(machine->target, pop(machine), &value))
		fail(machine, STEP_OUT_OF_STACK);
	push(machine, value);
}

static bool combine(uint8_t atom, uint64_t a, uint64_t b, uint64_t *out)
{
	switch (atom) {
	case DW_OP_plus:
		*out = a + b;
		return true;
	case DW_OP_minus:
		*out = a - b;
		return true;
	case DW_OP_mul:
		*out = a * b;
		return true;
	case DW_OP_and:
		*out = a & b;
		return true;
	case DW_OP_shl:
		*out = b < 64 ? a << b : 0;
		return true;
	case DW_OP_ge:
		*out = (int64_t)a >= (int64_t)b;
		return true;
	default:
		return false;
	}
}

static void execute(struct machine *machine, const Dwarf_Op *op)
{
	uint8_t atom = op->atom;
	uint64_t result;

	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
		push(machine, atom - DW_OP_lit0);
	} else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
		push(machine, op->number);
	} else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
		push_register(machine, atom - DW_OP_breg0, op->number);
	} else if (atom == DW_OP_bregx) {
		push_register(machine, op->number, op->number2);
	} else if (atom == DW_OP_regx) {
		push_register(machine, op->number, 0);
		machine->is_value = true;
	} else if (atom == DW_OP_call_frame_cfa) {
		push(machine, machine->cfa);
	} else if (atom == DW_OP_plus_uconst) {
		push(machine, pop(machine) + op->number);
	} else if (atom == DW_OP_deref) {
		dereference(machine);
	} else if (atom == DW_OP_drop) {
		pop(machine);
	} else if (atom == DW_OP_stack_value) {
		machine->is_value = true;
	} else if (machine->depth >= 2 && combine(atom, machine->operands[machine->depth - 2],
						  machine->operands[machine->depth - 1], &result)) {
		machine->depth -= 2;
		push(machine, result);
	} else {
		fail(machine, STEP_UNSUPPORTED);
	}
}

static uint64_t evaluate(struct machine *machine, const Dwarf_Op *ops, size_t count)
{
	machine->depth = 0;
	machine->is_value = false;
	machine->status = STEP_DONE;
	for (size_t i = 0; i < count && machine->status == STEP_DONE; i++)
		execute(machine, &ops[i]);
	return pop(machine);
}

// Whether an epilogue has taken the register back from its slot, though the rule still stands.
static bool is_popped(const struct machine *machine, const Dwarf_Op *last, unsigned number,
		      uint64_t slot)
{
	const struct arch *arch = machine->target->arch;
	// gcc finds a realigned frame's record through rbp, also once that is the caller's.
	bool points_at_itself = number == arch->fp && last->atom == DW_OP_breg0 + arch->fp;

	return slot < machine->registers->value[arch->sp] ||
	       (points_at_itself && slot >= machine->cfa);
}

// Leaves the caller's register as it is if the frame has no rule for it.
static enum step restore(struct machine *machine, Dwarf_Frame *frame, unsigned number,
			 struct registers *caller)
{
	Dwarf_Op storage[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, storage, &ops, &count))
		return STEP_UNSUPPORTED;
	if (!count)
		return STEP_DONE;
	uint64_t result = evaluate(machine, ops, count);

	if (machine->status == STEP_DONE && !machine->is_value) {
		if (is_popped(machine, &ops[count - 1], number, result) &&
		    registers_have(caller, number))
			return STEP_DONE;
		if (!target_read_word(machine->target, result, &result))
			fail(machine, STEP_OUT_OF_STACK);
	}
	if (machine->status == STEP_DONE)
		registers_set(caller, number, result);
	else
		registers_forget(caller, number);
	return machine->status;
}

enum step expression_step(const struct unwind_target *target, Dwarf_Frame *frame,
			  struct registers *registers)
{
	const struct arch *arch = target->arch;
	struct machine machine = { .target = target, .registers = registers };
	unsigned return_address = dwarf_frame_info(frame, NULL, NULL, NULL);
	struct registers caller = { 0 };
	Dwarf_Op *ops;
	size_t count;

	if (return_address >= arch->register_count || dwarf_frame_cfa(frame, &ops, &count))
		return STEP_UNSUPPORTED;
	machine.cfa = evaluate(&machine, ops, count);
	if (machine.status != STEP_DONE)
		return machine.status;

	for (unsigned i = 0; i < arch->preserved_count; i++) {
		unsigned number = arch->preserved[i];

		if (registers_have(registers, number))
			registers_set(&caller, number, registers->value[number]);
	}
	if (arch->has_link_register && registers_have(registers, return_address))
		registers_set(&caller, return_address, registers->value[return_address]);
	else
		registers_forget(&caller, return_address);
	registers_set(&caller, arch->sp, machine.cfa);

	for (unsigned number = 0; number < arch->register_count; number++) {
		enum step status = restore(&machine, frame, number, &caller);

		if (status == STEP_UNSUPPORTED || (status != STEP_DONE && number == return_address))
			return status;
	}
	if (!registers_have(&caller, return_address))
		return STEP_FAILED;
	caller.pc = caller.value[return_address];
	*registers = caller;
	return STEP_DONE;
}
