// How a sample becomes frames. The kernel has already found its own frames. Those of user space
// come from whatever the sample holds (enum user_stack_kind); the walker gives the unwinder the
// process's mappings and stack, and lets it do the rest. Then the sampled address is made the
// innermost frame, since a precise event takes it a little earlier than the stack. Last, the
// process's language runtimes add the frames of their scripts.
#include "record/pipeline/walker.h"

#include "base/cursor.h"
#include "os/procfs.h"
#include "unwind/generated_rules.h"

void walker_init(struct walker *walker, struct code_tables code, bool is_live)
{
	*walker = (struct walker){ .code = code,
				   .is_live = is_live,
				   .generated_rules = generated_rules_create(code.arch) };
}

void walker_deinit(struct walker *walker)
{
	generated_rules_destroy(walker->generated_rules);
}

static bool find_code(void *context, uint64_t address, struct code *out)
{
	struct walker *walker = context;
	const struct mapping *mapping = address_space_find(&walker->process->space, address);

	if (!mapping)
		return false;
	if (mapping->object) {
		objects_load(walker->code.objects, mapping->object);
		if (mapping->object->runtime || !mapping->object->was_examined)
			runtimes_examine(walker->code.runtimes, walker->process, mapping);
		*out = object_code_at(mapping->object, address,
				      mapping_offset_of(mapping, address));
	} else {
		jits_find_code(walker->code.jits,
			       &(struct jit_spot){ walker->process, mapping, address,
						   walker->observed->time },
			       out);
	}
	return true;
}

static size_t read_generated_code(void *context, uint64_t address, void *out, size_t size)
{
	const struct walker *walker = context;

	return procfs_read_memory(walker->observed->tid, address, out, size);
}

static enum step step_in_runtime(void *context, bool is_return, struct registers *registers)
{
	struct walker *walker = context;

	return runtimes_step(walker->process, &walker->sample, is_return, registers);
}

// During an exec the registers are still those of the old program. Without address randomization
// its stack pointer is valid in the new one too, and would lead to false frames.
static bool is_within_exec(struct walker *walker, const struct registers *registers)
{
	const struct observed_sample *sample = &walker->observed->sample;
	struct process *process = walker->process;

	// Sampling of a command begins inside its exec, before any record of that.
	process->is_loading |= address_space_is_empty(&process->space);
	process->is_loading = process->is_loading && sample->mode == MODE_KERNEL &&
			      (!sample->user.copy.from_sp.size ||
			       !address_space_find(&process->space, registers->pc));
	return process->is_loading;
}

static enum trace_root unwind_copy(struct walker *walker, struct unwind_target *target,
				   stack_frame_list *out)
{
	const struct observed_sample *sample = &walker->observed->sample;
	const struct stack_copy *copy = &sample->user.copy;
	struct registers registers = observed_registers(sample, target->arch);

	if (is_within_exec(walker, &registers) && !copy->was_cut)
		return ROOT_COMPLETE;
	walker->sample.registers = registers;
	target->step_in_runtime = walker->process->runtimes ? step_in_runtime : NULL;
	target->stack_start = registers.value[target->arch->sp];
	target->stack = copy->from_sp;
	target->ranges = copy->ranges;
	target->range_count = copy->range_count;

	bool may_be_mixed =
		copy->is_precise && sample->mode == MODE_USER && target->arch == &arch_x86_64;
	enum trace_root root =
		may_be_mixed ? precise_unwind(walker, target, &walker->sample.registers, out)
			     : unwind_stack(target, registers, out);

	if (walker->tops && out->count)
		stack_tops_learn(walker->tops, walker->observed->tid, vector_last(out));
	return root == ROOT_STACK_TRUNCATED && copy->was_cut ? ROOT_OVERLOAD : root;
}

bool walker_find_function(struct walker *walker, uint64_t address, struct function *out)
{
	const struct mapping *mapping = address_space_find(&walker->process->space, address);

	if (!mapping || !mapping->object)
		return false;
	uint64_t offset = mapping_offset_of(mapping, address);

	objects_load(walker->code.objects, mapping->object);
	if (!object_find_function(mapping->object, offset, out))
		return false;
	out->start += address - offset;
	return true;
}

// The C library keeps no frame pointers, so a chain ends one frame past a thread's first function.
static bool reaches_thread_start(struct walker *walker, const stack_frame_list *frames)
{
	for (size_t i = frames->count > 2 ? frames->count - 2 : 0; i < frames->count; i++) {
		struct function function;

		if (walker_find_function(walker, stack_frame_code(&frames->items[i]), &function) &&
		    function.name &&
		    (strcmp(function.name, "main") == 0 ||
		     strcmp(function.name, "start_thread") == 0))
			return true;
	}
	return false;
}

static enum trace_root add_user_frames(struct walker *walker, struct unwind_target *target,
				       stack_frame_list *out)
{
	const struct user_stack *user = &walker->observed->sample.user;
	enum trace_root root = ROOT_UNWIND_FAILED;

	switch (user->kind) {
	case USER_STACK_NOT_ASKED:
		return ROOT_NOT_ASKED;
	case USER_STACK_NONE:
		return ROOT_COMPLETE;
	case USER_STACK_UNKNOWN:
		return ROOT_UNWIND_FAILED;
	case USER_STACK_COPY:
		return unwind_copy(walker, target, out);
	case USER_STACK_CHAIN:
		root = unwind_check_chain(target, user->chain, out);
		break;
	case USER_STACK_FRAMES:
		root = unwind_check_frames(target, user->frames, out);
		break;
	}
	return reaches_thread_start(walker, out) ? ROOT_COMPLETE : root;
}

static bool find_kernel_function(struct walker *walker, uint64_t address, struct function *out)
{
	return kernel_space_locate(walker->code.kernel, address, false, out).function;
}

static bool in_same_function(struct walker *walker, struct stack_frame leaf,
			     const struct stack_frame *frame)
{
	uint64_t address = stack_frame_code(frame);
	struct function function;

	if (address == leaf.address)
		return true;
	bool is_known = leaf.kind == STACK_FRAME_KERNEL
				? find_kernel_function(walker, leaf.address, &function)
				: walker_find_function(walker, leaf.address, &function);

	return is_known && address - function.start < function.size;
}

// Makes the sampled address the innermost frame. A precise event takes that address a little before
// the stack, so a call or a return may lie between the two.
static void set_leaf(struct walker *walker, struct stack_frame leaf, stack_frame_list *frames)
{
	size_t replaced = 0, added = 1;

	if (frames->count && (frames->items[0].address == leaf.address ||
			      in_same_function(walker, leaf, &frames->items[0])))
		replaced = 1;
	else if (frames->count > 1 && in_same_function(walker, leaf, &frames->items[1]))
		replaced = 2;
	else if (frames->count)
		added = 2;
	if (replaced) {
		leaf.sp = frames->items[replaced - 1].sp;
		leaf.fp = frames->items[replaced - 1].fp;
	}

	const struct stack_frame top[] = { leaf, { .kind = STACK_FRAME_GAP } };
	size_t kept = frames->count - replaced;

	vector_reserve(frames, added + kept);
	if (added != replaced)
		memmove(frames->items + added, frames->items + replaced, kept * sizeof(leaf));
	memcpy(frames->items, top, added * sizeof(leaf));
	frames->count = added + kept;
}

static void add_kernel_frames(struct walker *walker, stack_frame_list *out)
{
	const struct observed_sample *sample = &walker->observed->sample;

	for (struct cursor words = cursor_over(sample->kernel_chain); cursor_left(&words);) {
		uint64_t address = cursor_le64(&words);

		vector_push(out, (struct stack_frame){ .address = address,
						       .kind = address ? STACK_FRAME_KERNEL
								       : STACK_FRAME_GAP,
						       .is_return = out->count > 0 });
	}
	set_leaf(walker, (struct stack_frame){ sample->ip, .kind = STACK_FRAME_KERNEL }, out);
}

static struct stack_frame user_leaf(struct process *process, uint64_t address)
{
	const struct mapping *mapping = address_space_find(&process->space, address);
	bool is_generated = mapping && (!mapping->object || mapping->object->kind == OBJECT_JIT);

	return (struct stack_frame){ .address = address,
				     .kind = is_generated ? STACK_FRAME_JIT : STACK_FRAME_NATIVE };
}

// x86 stops after the instruction that hit a data breakpoint, so the address is like a return
// address. At a function's start, that instruction was a call and is elsewhere.
static void point_at_access(struct walker *walker, struct stack_frame *leaf)
{
	struct function function;

	leaf->is_return = walker->code.arch == &arch_x86_64 &&
			  walker_find_function(walker, leaf->address, &function) &&
			  function.start != leaf->address;
}

void walker_walk(struct walker *walker, struct process *process, const struct observation *observed,
		 struct walked_stack *out)
{
	const struct observed_sample *sample = &observed->sample;
	struct unwind_target target = {
		.arch = walker->code.arch,
		.context = walker,
		.find_code = find_code,
		.read_generated_code = walker->is_live ? read_generated_code : NULL,
		.generated_rules = walker->generated_rules,
		.process = process->serial,
	};

	walker->process = process;
	walker->observed = observed;
	walker->sample =
		(struct runtime_sample){ observed->tid, observed->time, .target = &target };
	out->frames.count = 0;
	if (sample->mode == MODE_KERNEL)
		add_kernel_frames(walker, &out->frames);
	out->root = add_user_frames(walker, &target, &out->frames);
	if (sample->mode == MODE_USER)
		set_leaf(walker, user_leaf(process, sample->ip), &out->frames);
	if (sample->mode == MODE_USER && sample->access.is_by_breakpoint)
		point_at_access(walker, out->frames.items);
	if (runtimes_add_frames(process, &walker->sample, &out->frames))
		walker->new_function_at = observed->time;
	if (out->frames.count > TRACE_MAX_DEPTH) {
		out->frames.count = TRACE_MAX_DEPTH;
		out->root = ROOT_TOO_DEEP;
	}
}
