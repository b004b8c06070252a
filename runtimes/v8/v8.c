// JavaScript runs on the thread's own stack, in frames that the frame pointer links, so the
// sample's copy has all of them. Below a frame's link lie these words:
//
//     context, or a small number that marks one of V8's own frames
//     closure
//     number of arguments
//     bytecode             } in interpreted and baseline frames
//     offset in bytecode   } in interpreted frames
//
// A frame in generated code is named by the code around its address, and one in the interpreter by
// its bytecode. runtimes/v8/code_cache.c makes sure that those are what the sample saw.
#include "runtimes/v8/v8.h"

#include "runtimes/v8/builtins.h"
#include "runtimes/v8/code_cache.h"
#include "runtimes/v8/leaf.h"
#include "unwind/rules.h"

enum {
	SLOT_MARKER = 1, // In words below the frame pointer.
	SLOT_CLOSURE = 2,
	SLOT_BYTECODE = 4,
	SLOT_OFFSET = 5,

	LAST_ENTRY_MARKER = 4, // Those up to it are of the frames by which C++ calls JavaScript.
	MARKER_LIMIT = 128,
	MAX_INTERPRETER_ADDRESSES = 1 << 16,
};

struct interpreter_address {
	uint64_t key;
};

struct v8 {
	struct v8_heap heap;
	struct v8_code_cache cache;
	struct v8_builtins builtins;
	struct v8_leaves leaves;
	// Where frames were proven to be interpreted. A stripped build has no symbol to say so.
	INTERN(struct interpreter_address) interpreter;
	stack_frame_list edited; // Outermost first.
};

// A frame's words, as far as it has been built.
struct slots {
	const struct runtime_sample *sample;
	uint64_t fp, sp;
};

static struct error *create(const struct runtime_setup *setup, void **out)
{
	struct v8_layout layout;

	TRY(v8_layout_read(setup->binary->file, &layout));

	struct v8 *v8 = mem_zalloc(sizeof(*v8));

	v8->heap = (struct v8_heap){ .layout = layout, .memory = setup->memory };
	v8->cache.functions = (struct v8_functions){ .heap = &v8->heap, .known = setup->functions };
	v8_builtins_init(&v8->builtins, setup->binary);
	v8->leaves.listing.arch = setup->arch;
	*out = v8;
	return NULL;
}

static void destroy(void *runtime)
{
	struct v8 *v8 = runtime;

	v8_code_cache_clear(&v8->cache);
	v8_builtins_deinit(&v8->builtins);
	v8_leaves_deinit(&v8->leaves);
	intern_free(&v8->interpreter);
	vector_free(&v8->edited);
	free(v8);
}

static uint64_t slot(struct slots slots, uint64_t index)
{
	uint64_t address = slots.fp - index * V8_WORD, word;

	return slots.fp && address >= slots.sp &&
			       target_read_word(slots.sample->target, address, &word)
		       ? word
		       : 0;
}

static uint64_t marker_of(struct slots slots) // 0 in a function's frame.
{
	uint64_t word = slot(slots, SLOT_MARKER);

	return word < MARKER_LIMIT && !(word & 1) ? word : 0;
}

static struct v8_frame frame_in(struct slots slots)
{
	return (struct v8_frame){ slots.sample->time, slot(slots, SLOT_CLOSURE),
				  slot(slots, SLOT_BYTECODE) };
}

static bool has_bytecode_offset(struct slots slots)
{
	uint64_t offset = slot(slots, SLOT_OFFSET);

	return !marker_of(slots) && v8_is_object(slot(slots, SLOT_BYTECODE)) && offset &&
	       v8_is_integer(offset);
}

// A builtin's frame may have those words too, left by an earlier frame, but no closure to match.
static bool is_interpreted(struct v8 *v8, uint64_t address, struct slots slots)
{
	struct v8_frame frame = frame_in(slots);

	if (!has_bytecode_offset(slots))
		return false;
	if (intern_find(&v8->interpreter, address) != INTERN_NONE)
		return true;
	if (v8_closure_bytecode(&v8->heap, frame.closure) != frame.bytecode)
		return false;
	if (v8->interpreter.count < MAX_INTERPRETER_ADDRESSES)
		intern_id(&v8->interpreter, address);
	return true;
}

static enum step follow_link(const struct unwind_target *target, struct slots slots,
			     struct registers *registers)
{
	uint64_t fp, return_address;

	if (!slots.fp || slots.fp < slots.sp || slots.fp % V8_WORD)
		return STEP_FAILED;
	if (!target_read_word(target, slots.fp, &fp) ||
	    !target_read_word(target, slots.fp + V8_WORD, &return_address))
		return STEP_OUT_OF_STACK;
	if (!return_address)
		return STEP_FAILED;
	*registers = (struct registers){ .pc = return_address };
	registers_set(registers, target->arch->fp, fp);
	registers_set(registers, target->arch->sp, slots.fp + 2 * V8_WORD);
	return STEP_DONE;
}

static uint64_t register_value(const struct registers *registers, unsigned number)
{
	return registers_have(registers, number) ? registers->value[number] : 0;
}

// The frames that replace deoptimized code return to places in builtins that follow no call.
static bool resumes_in_builtin(const struct v8 *v8, const struct unwind_target *target,
			       uint64_t address)
{
	struct code code;

	return target->find_code(target->context, address, &code) &&
	       v8_builtin_at(&v8->builtins, &code, address) &&
	       !rules_find(code.rules, address - code.bias, true)->was_called;
}

static enum step leave_generated_code(struct v8 *v8, const struct runtime_sample *sample,
				      struct registers *registers)
{
	const struct v8_code *code = v8_last_machine_code(&v8->cache, sample->time, registers->pc);

	if (!code || (code->kind != V8_CODE_BASELINE && code->kind != V8_CODE_OPTIMIZED))
		return STEP_UNSUPPORTED;
	return v8_leave_function(&v8->leaves, sample->target,
				 code->prologue_size ? code->start + code->prologue_size : 0,
				 registers);
}

static enum step step_out(struct v8 *v8, const struct runtime_sample *sample, bool is_return,
			  struct registers *registers)
{
	const struct unwind_target *target = sample->target;
	struct slots slots = { sample, register_value(registers, target->arch->fp),
			       register_value(registers, target->arch->sp) };
	uint64_t address = registers->pc - is_return;
	struct code code;

	if (!target->find_code(target->context, address, &code))
		return STEP_UNSUPPORTED;
	if (code.is_generated && !code.rules)
		return is_return ? follow_link(target, slots, registers)
				 : leave_generated_code(v8, sample, registers);
	if (v8_is_in_gc_call(&v8->builtins, &code, address))
		v8_code_cache_note_collection(&v8->cache, sample->time);
	if (!v8_builtin_at(&v8->builtins, &code, address))
		return STEP_UNSUPPORTED;
	// An interrupted frame has all its registers. One that is yet to be resumed does not.
	if (!is_return && registers_have(registers, v8->heap.layout.closure_register))
		return v8_leave_builtin(&v8->leaves, target, &code,
					marker_of(slots) > LAST_ENTRY_MARKER, registers);
	if (!is_return || marker_of(slots) > LAST_ENTRY_MARKER ||
	    is_interpreted(v8, registers->pc, slots))
		return follow_link(target, slots, registers);
	return STEP_UNSUPPORTED;
}

static enum step step(void *runtime, const struct runtime_sample *sample, bool is_return,
		      struct registers *registers)
{
	enum step status = step_out(runtime, sample, is_return, registers);

	return status == STEP_DONE && resumes_in_builtin(runtime, sample->target, registers->pc)
		       ? STEP_DONE_TO_ENTRY
		       : status;
}

static void add_site(struct v8 *v8, const struct v8_code *code, struct v8_site site)
{
	size_t depth = 1;

	for (int32_t call = site.call; call >= 0; call = code->calls.items[call].call)
		depth++;
	vector_resize(&v8->edited, v8->edited.count + depth);
	for (struct stack_frame *frame = vector_last(&v8->edited);; frame--) {
		*frame = script_frame(site.function, site.line);
		if (site.call < 0)
			return;
		site = code->calls.items[site.call];
	}
}

static void add_bytecode_frame(struct v8 *v8, struct v8_frame frame, int64_t offset)
{
	const struct v8_code *code = v8_find_bytecode(&v8->cache, frame);

	if (code)
		add_site(v8, code, v8_code_site(code, offset < code->size ? offset : -1, false));
	else
		vector_push(&v8->edited,
			    script_frame(script_functions_unknown(v8->cache.functions.known), 0));
}

static enum v8_builtin builtin_of(const struct v8 *v8, const struct unwind_target *target,
				  const struct stack_frame *frame)
{
	struct code code;

	return frame->kind == STACK_FRAME_NATIVE &&
			       target->find_code(target->context, stack_frame_code(frame), &code)
		       ? v8_builtin_at(&v8->builtins, &code, stack_frame_code(frame))
		       : V8_NOT_BUILTIN;
}

// A handler keeps the offset in a register, and stores it in the frame only before it makes a call.
static int64_t bytecode_offset(const struct v8 *v8, struct slots slots,
			       const struct stack_frame *callee)
{
	const struct v8_layout *layout = &v8->heap.layout;
	const struct registers *registers = &slots.sample->registers;
	int64_t offset = v8_integer(slot(slots, SLOT_OFFSET));
	enum v8_builtin builtin = callee && callee->address == registers->pc
					  ? builtin_of(v8, slots.sample->target, callee)
					  : V8_NOT_BUILTIN;

	if (builtin == V8_BUILTIN_HANDLER || builtin == V8_BUILTIN_UNNAMED) {
		uint64_t in_register = register_value(registers, layout->offset_register);

		if (register_value(registers, layout->bytecode_register) !=
			    slot(slots, SLOT_BYTECODE) ||
		    in_register > INT32_MAX)
			return -1;
		offset = (int64_t)in_register;
	}
	return offset + V8_OBJECT_TAG - layout->bytecode_header;
}

static bool add_compiled_frames(struct v8 *v8, const struct stack_frame *frame, struct slots slots)
{
	struct v8_frame found = frame_in(slots);

	// A function is entered with its closure in a register.
	if (!found.closure && !frame->is_return)
		found.closure =
			register_value(&slots.sample->registers, v8->heap.layout.closure_register);

	const struct v8_code *code =
		v8_find_machine_code(&v8->cache, found, stack_frame_code(frame));

	if (!code || code->kind == V8_CODE_OTHER)
		return false;
	if (code->kind == V8_CODE_REGEXP) {
		vector_push(&v8->edited,
			    script_frame(script_functions_add(v8->cache.functions.known,
							      "(regular expression)", "", 0),
					 0));
	} else if (code->kind == V8_CODE_BASELINE) {
		found.bytecode = code->bytecode;
		add_bytecode_frame(v8, found,
				   v8_baseline_offset(code, stack_frame_code(frame) - code->start));
	} else {
		add_site(v8, code,
			 v8_code_site(code, (int64_t)(frame->address - code->start),
				      frame->is_return));
	}
	return true;
}

static bool is_named_by_file(const struct unwind_target *target, const struct stack_frame *frame)
{
	struct code code;

	return target->find_code(target->context, stack_frame_code(frame), &code) &&
	       code.function_start;
}

static bool follows_script_frame(const stack_frame_list *edited)
{
	return edited->count && (vector_last(edited)->kind == STACK_FRAME_SCRIPT ||
				 vector_last(edited)->is_interpreter);
}

static void add_frame(struct v8 *v8, const struct runtime_sample *sample,
		      const stack_frame_list *frames, size_t index)
{
	struct stack_frame frame = frames->items[index];
	const struct stack_frame *caller =
		index + 1 < frames->count ? &frames->items[index + 1] : NULL;
	const struct stack_frame *callee = index ? &frames->items[index - 1] : NULL;
	enum v8_builtin builtin = builtin_of(v8, sample->target, &frame);
	bool is_generated =
		frame.kind == STACK_FRAME_JIT && !is_named_by_file(sample->target, &frame);

	// Code that has made no frame, or has taken it down, has its caller's frame pointer.
	bool has_frame = caller ? caller->fp != frame.fp : frame.is_return;
	struct slots slots = { sample, has_frame ? frame.fp : 0, frame.sp };

	if (is_generated && add_compiled_frames(v8, &frame, slots))
		return;
	if ((builtin == V8_BUILTIN_DISPATCH && has_bytecode_offset(slots)) ||
	    ((builtin == V8_BUILTIN_UNNAMED || is_generated) &&
	     is_interpreted(v8, frame.address, slots))) {
		add_bytecode_frame(v8, frame_in(slots), bytecode_offset(v8, slots, callee));
		frame.is_interpreter = true;
	} else if (builtin > V8_BUILTIN_NAMED && follows_script_frame(&v8->edited)) {
		// Hide it as part of the interpreter, unless it may be an unnamed function's frame.
		frame.is_interpreter = frame.fp && (!has_frame || marker_of(slots) ||
						    frame.address == sample->registers.pc);
	}
	vector_push(&v8->edited, frame);
}

static void add_frames(void *runtime, const struct runtime_sample *sample, stack_frame_list *frames)
{
	struct v8 *v8 = runtime;

	v8_code_cache_trim(&v8->cache);
	v8->edited.count = 0;
	for (size_t i = frames->count; i--;)
		add_frame(v8, sample, frames, i);
	frames->count = 0;
	for (size_t i = v8->edited.count; i--;)
		vector_push(frames, v8->edited.items[i]);
}

const struct runtime_type v8_runtime = {
	.object_name = "[javascript]",
	.file_prefixes = (const char *const[]){ "node", "libnode.so", NULL },
	.is_in = v8_is_in,
	.create = create,
	.destroy = destroy,
	.step = step,
	.add_frames = add_frames,
};
