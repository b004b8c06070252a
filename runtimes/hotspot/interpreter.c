// An interpreted frame is found by the frame pointer. At fixed distances below that are the
// caller's sp, the Method, and the address of the current bytecode.
//
// The frame pointer is the caller's while a method is being entered, and again after its frame has
// been removed. There the instructions are run ahead, until the frame is whole or they return.
#include "runtimes/hotspot/interpreter.h"

#include <elf.h>
#include <sys/param.h>

#include "base/text.h"
#include "runtimes/hotspot/emulation.h"

enum {
	CALLER_SP_SLOT = -1 * 8,
	METHOD_SLOT = -3 * 8,
	MAX_CALLER_DISTANCE = 1 << 20, // A method has at most 65,535 local variables.
	MAX_ENTRY_STEPS = 96,
	MAX_CODELETS = 1024,
	MAX_EXITS = 1024,
};

// Where the address of the current bytecode is: saved in the frame, and while it runs.
struct bytecode_pointer {
	int slot;
	unsigned reg;
};

static struct bytecode_pointer bytecode_pointer_of(const struct arch *arch)
{
	return arch->elf_machine == EM_AARCH64 ? (struct bytecode_pointer){ -9 * 8, 22 }
					       : (struct bytecode_pointer){ -8 * 8, 13 };
}

void interpreter_deinit(struct interpreter *interpreter)
{
	vector_free(&interpreter->code);
	vector_free(&interpreter->codelets);
	vector_free(&interpreter->exits);
}

static struct memory_range code_of(const struct interpreter *interpreter)
{
	return (struct memory_range){ interpreter->start, buffer_bytes(&interpreter->code) };
}

// A codelet is a header, zeros up to some alignment, and the code.
static void read_codelets(struct interpreter *interpreter, const struct jvm *jvm)
{
	const struct layout *layout = &jvm->layout;
	const byte_buffer *code = &interpreter->code;
	uint64_t queue = jvm_word(jvm, layout->address_of.interpreter), size;
	char description[MAX_BLOB_NAME];

	interpreter->start = jvm_word(jvm, queue + layout->codelets.buffer);
	jvm_copy(jvm, interpreter->start, jvm_integer(jvm, queue + layout->codelets.end, 4),
		 &interpreter->code);
	for (uint64_t at = 0; interpreter->codelets.count < MAX_CODELETS &&
			      (size = member_of(code, at + layout->codelets.size, 4));
	     at += size) {
		uint64_t start = at + layout->size_of.codelet;

		while (start < code->count && start < at + size && !member_of(code, start, 4))
			start += 4;
		jvm_text(jvm, member_of(code, at + layout->codelets.description, 8), description,
			 sizeof(description));
		vector_push(&interpreter->codelets,
			    (struct codelet){ interpreter->start + start,
					      interpreter->start + at + size,
					      .is_entry = text_starts_with(description,
									   "method entry point") });
	}
}

static bool changes_fp(const struct arch *arch, const struct instruction *instruction,
		       enum effect_kind how)
{
	for (unsigned i = 0; i < instruction->effect_count; i++) {
		if (instruction->effects[i].kind == how && instruction->effects[i].reg == arch->fp)
			return true;
	}
	return false;
}

// An exit runs from where the frame pointer is restored to the next jump or return.
static void scan_codelet(struct interpreter *interpreter, const struct jvm *jvm,
			 struct codelet *codelet)
{
	uint64_t start = 0, end = interpreter->start + interpreter->code.count;

	codelet->was_scanned = true;
	for (uint64_t at = codelet->start;
	     at < codelet->end && at < end && interpreter->exits.count < MAX_EXITS;) {
		struct instruction instruction =
			instruction_at(jvm, code_of(interpreter), at, DECODE_EFFECTS);

		at += instruction.size;
		if (!codelet->linked_at && changes_fp(jvm->arch, &instruction, EFFECT_SET))
			codelet->linked_at = at;
		if (!start && changes_fp(jvm->arch, &instruction, EFFECT_LOAD))
			start = at;
		if (start && (instruction.flow == FLOW_RETURN || instruction.flow == FLOW_JUMP ||
			      instruction.flow == FLOW_INDIRECT_JUMP)) {
			vector_push(&interpreter->exits, (struct frame_exit){ start, at });
			start = 0;
		}
	}
}

static bool is_in_exit(const struct interpreter *interpreter, uint64_t address)
{
	vector_each (exit, &interpreter->exits) {
		if (address >= exit->start && address < exit->end)
			return true;
	}
	return false;
}

static bool holds_bytecode(const struct method *method, uint64_t address)
{
	return method &&
	       (!method->bytecode_size || address - method->bytecodes < method->bytecode_size);
}

// `running` is the register's value, which only the innermost frame has, and not at all times.
static void name_frame(const struct java_walk *walk, uint64_t address, uint64_t saved,
		       uint64_t running)
{
	const struct method *method = methods_find(walk->methods, walk->jvm, address, walk->time);

	if (method && !holds_bytecode(method, saved)) {
		methods_forget(walk->methods, address);
		method = methods_find(walk->methods, walk->jvm, address, walk->time);
	}
	if (!holds_bytecode(method, saved)) {
		vector_push(walk->named, unknown_frame(walk->jvm));
		return;
	}
	uint64_t index = (holds_bytecode(method, running) ? running : saved) - method->bytecodes;

	vector_push(walk->named, methods_frame(walk->methods, walk->jvm, method, index));
}

struct frame_slots {
	uint64_t fp, link, return_address, caller_sp, method;
};

static enum step step_by_slots(const struct arch *arch, const struct frame_slots *slots,
			       struct registers *registers)
{
	// On Arm a frame is built over the unused part of an interpreted caller's.
	uint64_t sp = MAX(slots->caller_sp, slots->fp + 16);

	if (slots->caller_sp - slots->fp + MAX_CALLER_DISTANCE > 2 * MAX_CALLER_DISTANCE)
		return STEP_FAILED;
	set_caller(arch, slots->return_address, sp, slots->link, registers);
	return STEP_DONE;
}

static enum step step_whole_frame(const struct java_walk *walk, struct registers *registers)
{
	const struct arch *arch = walk->jvm->arch;
	const struct unwind_target *target = walk->target;
	struct bytecode_pointer pointer = bytecode_pointer_of(arch);
	struct frame_slots slots = { .fp = registers->value[arch->fp] };
	uint64_t saved;

	if (slots.fp % 8 || slots.fp < registers->value[arch->sp])
		return STEP_FAILED;
	if (!target_read_word(target, slots.fp + METHOD_SLOT, &slots.method) ||
	    !target_read_word(target, slots.fp + pointer.slot, &saved))
		return STEP_OUT_OF_STACK;
	name_frame(walk, slots.method, saved,
		   registers_have(registers, pointer.reg) ? registers->value[pointer.reg] : 0);
	if (!target_read_word(target, slots.fp + CALLER_SP_SLOT, &slots.caller_sp) ||
	    !target_read_word(target, slots.fp, &slots.link) ||
	    !target_read_word(target, slots.fp + 8, &slots.return_address))
		return STEP_OUT_OF_STACK;
	return step_by_slots(arch, &slots, registers);
}

// A sample in the entry code belongs to the method being entered, if that gets a frame.
static enum step step_emulated_frame(const struct java_walk *walk, const struct emulation *run,
				     struct registers *registers)
{
	const struct arch *arch = walk->jvm->arch;
	struct frame_slots slots = { .fp = run->registers.value[arch->fp] };

	if (!registers_have(&run->registers, arch->fp) ||
	    !emulation_load(run, slots.fp + METHOD_SLOT, &slots.method) ||
	    !emulation_load(run, slots.fp + CALLER_SP_SLOT, &slots.caller_sp) ||
	    !emulation_load(run, slots.fp, &slots.link) ||
	    !emulation_load(run, slots.fp + 8, &slots.return_address))
		return STEP_FAILED;
	const struct method *method =
		methods_find(walk->methods, walk->jvm, slots.method, walk->time);

	name_frame(walk, slots.method, method ? method->bytecodes : 0, 0);
	return step_by_slots(arch, &slots, registers);
}

// Some methods, such as Math.sqrt, are done in their entry code, with no frame.
static enum step step_in_entry(const struct java_walk *walk, const struct interpreter *interpreter,
			       bool is_linked, struct registers *registers)
{
	const struct arch *arch = walk->jvm->arch;
	struct emulation run;

	emulation_start(&run, walk->jvm, walk->target, code_of(interpreter), registers);
	for (int i = 0; i < MAX_ENTRY_STEPS; i++) {
		struct instruction next =
			instruction_at(walk->jvm, run.code, run.registers.pc, DECODE_EFFECTS);

		if (changes_fp(arch, &next, EFFECT_LOAD))
			break;
		is_linked |= changes_fp(arch, &next, EFFECT_SET);

		enum flow flow = emulation_step(&run);

		if (!is_linked && (flow == FLOW_RETURN || flow == FLOW_INDIRECT_JUMP))
			return emulation_returned(&run, registers);
		if (!is_linked && flow == FLOW_JUMP)
			return emulation_tail_called(&run, registers);
		if (flow != FLOW_NEXT && (is_linked || flow != FLOW_CALL))
			break;
	}
	return is_linked ? step_emulated_frame(walk, &run, registers) : STEP_FAILED;
}

static enum step step_in_exit(const struct java_walk *walk, const struct interpreter *interpreter,
			      struct registers *registers)
{
	struct emulation run;

	emulation_start(&run, walk->jvm, walk->target, code_of(interpreter), registers);

	enum flow flow = emulation_run(&run);

	if (flow != FLOW_RETURN && flow != FLOW_INDIRECT_JUMP)
		return STEP_FAILED;
	return run.knows_exit ? emulation_returned(&run, registers)
			      : emulation_threw(&run, registers);
}

enum step interpreter_step(const struct java_walk *walk, struct interpreter *interpreter,
			   bool is_return, struct registers *registers)
{
	if (!interpreter->codelets.count)
		read_codelets(interpreter, walk->jvm);
	size_t count = vector_count_up_to(&interpreter->codelets, start, registers->pc - is_return);

	if (!count || !registers_have(registers, walk->jvm->arch->fp))
		return STEP_FAILED;
	struct codelet *codelet = &interpreter->codelets.items[count - 1];

	if (!codelet->was_scanned)
		scan_codelet(interpreter, walk->jvm, codelet);
	if (is_in_exit(interpreter, registers->pc))
		return step_in_exit(walk, interpreter, registers);

	bool is_linked = codelet->linked_at && registers->pc >= codelet->linked_at;

	if (codelet->is_entry && !(is_return && is_linked))
		return step_in_entry(walk, interpreter, is_linked, registers);
	return step_whole_frame(walk, registers);
}
