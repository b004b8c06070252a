#include "runtimes/hotspot/stubs.h"

#include <elf.h>

#include "base/text.h"
#include "runtimes/hotspot/emulation.h"
#include "unwind/no_data.h"

enum {
	MAX_STUBS = 4096,
	MAX_ARGUMENT_BYTES = 4096, // A method has at most 255 words of them.
};

// HotSpot's StubCodeDesc, which VMStructs does not describe. It gives only names.
struct stub_desc {
	uint64_t next, group, name, start, end;
};

void stubs_deinit(struct stubs *stubs)
{
	vector_free(&stubs->named);
}

static int compare_stubs(const void *left, const void *right)
{
	return COMPARE(((const struct named_stub *)left)->start,
		       ((const struct named_stub *)right)->start);
}

// Stubs are added to the front of a list, until the compilers have started.
static void read_new_stubs(struct stubs *stubs, const struct jvm *jvm)
{
	uint64_t newest = jvm_word(jvm, jvm->library.variables[VAR_STUB_LIST]);
	struct stub_desc desc = { .next = newest };
	char name[MAX_BLOB_NAME];

	if (!newest || newest == stubs->newest)
		return;
	stubs->newest = newest;
	stubs->named.count = 0;
	for (int i = 0; i < MAX_STUBS && runtime_read(jvm->memory, desc.next, &desc, sizeof(desc));
	     i++) {
		jvm_text(jvm, desc.name, name, sizeof(name));
		if (desc.start < desc.end && *name)
			vector_push(&stubs->named,
				    (struct named_stub){
					    desc.start, desc.end,
					    script_functions_add(jvm->functions, name, "", 0) });
		else if (!i)
			stubs->newest = 0; // It is still being generated.
	}
	vector_sort(&stubs->named, compare_stubs);
}

static const struct named_stub *find_named(const struct stubs *stubs, const struct blob *blob,
					   uint64_t address)
{
	size_t count = vector_count_up_to(&stubs->named, start, address);
	const struct named_stub *stub = count ? &stubs->named.items[count - 1] : NULL;

	return stub && address < stub->end && stub->start >= blob->start && stub->end <= blob->end
		       ? stub
		       : NULL;
}

struct stack_frame stub_frame_of(const struct jvm *jvm, struct blob *blob)
{
	if (!blob->function)
		blob->function = script_functions_add(jvm->functions, blob->name, "", 0);
	return stub_frame(blob->function, blob->code_start);
}

// The call stub is the way from C++ into every Java method.
static bool returns_to_call_stub(struct stubs *stubs, const struct jvm *jvm, uint64_t address)
{
	if (!stubs->call_stub_return)
		stubs->call_stub_return = jvm_word(jvm, jvm->layout.address_of.call_stub_return);
	return address == stubs->call_stub_return;
}

// A virtual thread that is resumed gets only its innermost frames back on the stack. The last of
// those returns to a barrier, which fetches more from the heap.
static bool is_return_barrier(struct stubs *stubs, const struct jvm *jvm, uint64_t address)
{
	if (!stubs->return_barrier)
		stubs->return_barrier = jvm_word(jvm, jvm->library.variables[VAR_RETURN_BARRIER]);
	return address == stubs->return_barrier;
}

bool stubs_is_return_address(struct stubs *stubs, const struct jvm *jvm, const struct blob *blob,
			     uint64_t address)
{
	return returns_to_call_stub(stubs, jvm, address) ||
	       is_return_barrier(stubs, jvm, address) || blob_has_call_before(jvm, blob, address);
}

void stubs_name(const struct java_walk *walk, struct stubs *stubs, struct blob *blob,
		uint64_t address, bool is_return)
{
	if (!find_named(stubs, blob, address - is_return))
		read_new_stubs(stubs, walk->jvm);
	const struct named_stub *stub = find_named(stubs, blob, address - is_return);
	struct stack_frame frame =
		stub ? stub_frame(stub->function, stub->start) : stub_frame_of(walk->jvm, blob);

	frame.is_interpreter = is_return && returns_to_call_stub(stubs, walk->jvm, address);
	vector_push(walk->named, frame);
}

// In the interpreter's convention a register holds the caller's sp, since an adapter moves sp.
static unsigned caller_sp_register(const struct jvm *jvm)
{
	return jvm->arch->elf_machine == EM_AARCH64 && jvm->library.version >= 20 ? 19 : 13;
}

// An adapter moves sp to rearrange the arguments, and then jumps to the Method's entry. If the
// register has lost the caller's sp, a rough one will do for an interpreted caller, which uses fp.
static void restore_caller_sp(const struct jvm *jvm, uint64_t sampled_sp,
			      struct registers *registers)
{
	unsigned reg = caller_sp_register(jvm);
	bool is_kept = registers_have(registers, reg) &&
		       registers->value[reg] - sampled_sp < MAX_ARGUMENT_BYTES;

	registers_set(registers, jvm->arch->sp, is_kept ? registers->value[reg] : sampled_sp + 8);
}

static enum step step_after_jump(const struct emulation *run, const struct blob *blob,
				 struct registers *registers)
{
	uint64_t sampled_sp = registers->value[run->jvm->arch->sp];

	if (strstr(blob->name, "exception") && !run->knows_exit)
		return emulation_threw(run, registers);
	enum step status = emulation_tail_called(run, registers);

	if (strstr(blob->name, "adapters") && !run->knows_exit)
		restore_caller_sp(run->jvm, sampled_sp, registers);
	return status;
}

// Intrinsics are too long to be run at each sample. The general analysis remembers its results, and
// where it has none it takes the frame pointer, which nearly all of them keep.
static enum step step_in_long_stub(const struct emulation *run, bool is_return,
				   struct registers *registers)
{
	static const struct rule generated = { .kind = RULE_NO_DATA, .no_data = NO_DATA_GENERATED };
	const struct arch *arch = run->jvm->arch;
	uint64_t fp = registers->value[arch->fp], later_fp = run->registers.value[arch->fp];
	bool was_in_prologue = later_fp != fp && later_fp <= registers->value[arch->sp] &&
			       later_fp >= run->registers.value[arch->sp];

	if (was_in_prologue)
		return emulation_step_to_top(run, later_fp + 16, registers);
	enum step status = no_data_step(run->target, &generated, is_return, registers);

	if (status == STEP_DONE && !registers_have(registers, arch->sp))
		registers_set(registers, arch->sp, fp + 16);
	return status;
}

static enum step step_by_instructions(const struct java_walk *walk, struct blob *blob,
				      bool is_return, struct registers *registers)
{
	struct emulation run;

	blob_copy_around(walk->jvm, blob, registers->pc);
	if (registers->pc - blob->copy_start >= blob->copy.count)
		return STEP_FAILED;
	emulation_start(&run, walk->jvm, walk->target, blob_code(blob), registers);

	enum flow flow = emulation_run(&run);
	bool has_left_blob = run.registers.pc < blob->start || run.registers.pc >= blob->end;

	if (flow == FLOW_RETURN && run.knows_exit && !run.is_sp_rough)
		return emulation_returned(&run, registers);
	bool has_intrinsics = text_starts_with(blob->name, "StubRoutines");

	// An intrinsic jumps through a table of its own labels.
	if ((flow == FLOW_JUMP || (flow == FLOW_INDIRECT_JUMP && !has_intrinsics)) && has_left_blob)
		return step_after_jump(&run, blob, registers);
	return has_intrinsics || strstr(blob->name, "upcall")
		       ? step_in_long_stub(&run, is_return, registers)
		       : STEP_FAILED;
}

// These take frames apart and build others, so their instructions say nothing of a caller.
static bool replaces_frames(const struct blob *blob)
{
	return strcmp(blob->name, "DeoptimizationBlob") == 0 ||
	       strcmp(blob->name, "UncommonTrapBlob") == 0 ||
	       strcmp(blob->name, "ExceptionBlob") == 0;
}

enum step stubs_step(const struct java_walk *walk, struct stubs *stubs, struct blob *blob,
		     bool is_return, struct registers *registers)
{
	const struct arch *arch = walk->jvm->arch;

	if (is_return && is_return_barrier(stubs, walk->jvm, registers->pc)) {
		vector_push(walk->named,
			    stub_frame(script_functions_add(walk->jvm->functions,
							    "[callers in the heap]", "", 0),
				       registers->pc));
		return STEP_FAILED;
	}
	stubs_name(walk, stubs, blob, registers->pc, is_return);
	if (is_return && returns_to_call_stub(stubs, walk->jvm, registers->pc))
		return registers_have(registers, arch->fp)
			       ? step_to_top(walk, registers->value[arch->fp] + 16, registers)
			       : STEP_FAILED;
	if (is_return && blob->frame_size)
		return step_to_top(walk, registers->value[arch->sp] + blob->frame_size, registers);
	return replaces_frames(blob) ? STEP_FAILED
				     : step_by_instructions(walk, blob, is_return, registers);
}
