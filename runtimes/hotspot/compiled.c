// A compiled method's frame has a fixed size, and no frame pointer. That is all that a caller's
// frame needs. But a sample may find the frame half built or half removed, or with a few more words
// pushed by an intrinsic or a collector's barrier. The instructions ahead of it show which.
#include "runtimes/hotspot/compiled.h"

#include "runtimes/hotspot/emulation.h"
#include "runtimes/hotspot/scopes.h"

enum {
	MAX_STEPS = 256,
	QUIET_STEPS = 48, // With sp unchanged for so long, the frame is taken to be whole.
	OSR_PROLOGUE_SIZE = 24,
};

static bool is_deopt_handler(const struct blob *blob, uint64_t address)
{
	return address == blob->nmethod.deopt_handlers[0] ||
	       address == blob->nmethod.deopt_handlers[1];
}

bool compiled_is_return_address(const struct jvm *jvm, const struct blob *blob, uint64_t address)
{
	return scopes_know(blob, address) || is_deopt_handler(blob, address) ||
	       blob_has_call_before(jvm, blob, address);
}

void compiled_name(const struct java_walk *walk, struct blob *blob, uint64_t address,
		   bool is_return)
{
	// An address in the stubs has no scope, so it is named after the blob's own method alone.
	scopes_name(walk, blob, address < blob->nmethod.stubs ? address : blob->code_end,
		    is_return);
}

static enum step step_by_emulation(const struct java_walk *walk, const struct blob *blob,
				   struct registers *registers)
{
	unsigned sp = walk->jvm->arch->sp;
	// The first compiler builds the frame a second time, at its entry from a loop.
	bool is_second_prologue = blob->nmethod.osr_entry > blob->frame_complete &&
				  registers->pc - blob->nmethod.osr_entry < OSR_PROLOGUE_SIZE;
	uint64_t whole_sp = registers->value[sp];
	struct emulation run;

	emulation_start(&run, walk->jvm, walk->target, blob_code(blob), registers);
	for (unsigned i = 0, quiet = 0; i < MAX_STEPS && quiet < QUIET_STEPS; i++) {
		bool is_prologue = run.registers.pc < blob->frame_complete || !blob->frame_size;
		uint64_t before = run.registers.value[sp];
		enum flow flow = emulation_step(&run);
		uint64_t after = run.registers.value[sp];

		if (flow == FLOW_RETURN && !run.is_sp_rough)
			return emulation_returned(&run, registers);
		// Within a whole frame, an indirect jump is a switch statement.
		if (flow == FLOW_JUMP ||
		    (flow == FLOW_INDIRECT_JUMP && (is_prologue || after > registers->value[sp])))
			return emulation_tail_called(&run, registers);
		if (!run.is_sp_rough && (is_prologue || is_second_prologue || after > whole_sp))
			whole_sp = after;
		if (flow == FLOW_CALL ? scopes_know(blob, run.registers.pc) : flow != FLOW_NEXT)
			break;
		quiet = is_prologue || after != before ? 0 : quiet + 1;
	}
	return blob->frame_size
		       ? emulation_step_to_top(&run, whole_sp + blob->frame_size, registers)
		       : STEP_FAILED;
}

// A call stub jumps on to a method that this one has called.
static enum step step_in_call_stub(const struct java_walk *walk, const struct blob *blob,
				   struct registers *registers)
{
	struct emulation run;

	emulation_start(&run, walk->jvm, walk->target, blob_code(blob), registers);
	return emulation_tail_called(&run, registers) == STEP_DONE &&
			       scopes_know(blob, registers->pc)
		       ? STEP_DONE
		       : STEP_FAILED;
}

enum step compiled_step(const struct java_walk *walk, struct blob *blob, bool is_return,
			struct registers *registers)
{
	uint64_t sp = registers->value[walk->jvm->arch->sp], pc = registers->pc;
	bool is_deoptimised = is_return && is_deopt_handler(blob, pc);

	if (is_deoptimised)
		target_read_word(walk->target, sp + blob->nmethod.original_pc, &pc);
	if (!is_return && pc >= blob->nmethod.stubs &&
	    step_in_call_stub(walk, blob, registers) == STEP_DONE)
		return STEP_DONE;
	compiled_name(walk, blob, pc, is_return);
	if (is_return && blob->frame_size && (is_deoptimised || scopes_know(blob, pc)))
		return step_to_top(walk, sp + blob->frame_size, registers);
	return pc < blob->nmethod.stubs ? step_by_emulation(walk, blob, registers) : STEP_FAILED;
}
