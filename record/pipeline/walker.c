#include "record/pipeline/walker.h"

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "os/procfs.h"
#include "record/pipeline/sample_registers.h"

enum {
	WINDOW_SIZE = 8 << 10,
	WINDOW_ALIGNMENT = 1 << 10
};

void walked_stack_deinit(struct walked_stack *stack)
{
	vector_free(&stack->kernel);
	vector_free(&stack->user);
}

void walker_deinit(struct walker *walker)
{
	vector_free(&walker->kernel_chain);
	vector_free(&walker->user_chain);
	vector_free(&walker->window);
}

static void split_callchain(struct walker *walker, const struct observed_sample *sample)
{
	struct cursor words = cursor_over(sample->callchain);
	uint64_t context = sample->mode == MODE_KERNEL ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;

	while (cursor_left(&words)) {
		uint64_t word = cursor_le64(&words);

		if (word >= (uint64_t)PERF_CONTEXT_MAX)
			context = word;
		else if (context == (uint64_t)PERF_CONTEXT_KERNEL && sample->mode == MODE_KERNEL)
			vector_push(&walker->kernel_chain, word);
		else if (context == (uint64_t)PERF_CONTEXT_USER)
			vector_push(&walker->user_chain, word);
	}
}

static bool find_code(void *context, uint64_t address, struct code *out)
{
	struct walker *walker = context;
	const struct mapping *mapping = address_space_find(&walker->process->space, address);

	if (!mapping)
		return false;
	if (mapping->object) {
		objects_load(walker->objects, mapping->object);
		*out = object_code_at(mapping->object, address,
				      mapping_offset_of(mapping, address));
	} else {
		jits_find_code(walker->jits,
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

static bool window_holds(const struct walker *walker, uint64_t address, size_t size)
{
	return address - walker->window_start < walker->window.count &&
	       walker->window.count - (address - walker->window_start) >= size;
}

static size_t read_stack(void *context, uint64_t address, void *out, size_t size)
{
	struct walker *walker = context;

	if (!window_holds(walker, address, size)) {
		vector_reserve(&walker->window, WINDOW_SIZE);
		walker->window_start = address - address % WINDOW_ALIGNMENT;
		walker->window.count =
			procfs_read_memory(walker->observed->tid, walker->window_start,
					   walker->window.items, WINDOW_SIZE);
	}
	if (!window_holds(walker, address, size))
		return 0;
	memcpy(out, walker->window.items + (address - walker->window_start), size);
	return size;
}

static enum trace_root take_or_unwind(struct walker *walker, struct unwind_target *target,
				      user_frame_list *out)
{
	const struct observed_sample *sample = &walker->observed->sample;

	struct registers registers = sample_registers(walker->arch, sample);

	target->stack_start = registers.value[walker->arch->sp];
	target->stack = sample->stack;
	return unwind_stack(target, registers, out);
}

// During an exec the registers are the old image's. Without address randomization, its stack
// pointer is valid in the new one too.
static bool has_stale_state(const struct walker *walker)
{
	const struct observed_sample *sample = &walker->observed->sample;

	return !sample->stack.size || !sample->registers.size ||
	       !address_space_find(&walker->process->space,
				   sample_registers(walker->arch, sample).pc);
}

static enum trace_root unwind_copy(struct walker *walker, struct unwind_target *target,
				   user_frame_list *out)
{
	const struct observed_sample *sample = &walker->observed->sample;

	// Kernel threads have no user state, nor has a process in the middle of its exec.
	// Sampling begins in a command's exec, before any record of it.
	walker->process->is_loading |= !walker->process->space.mappings.count;
	if (walker->process->is_loading)
		walker->process->is_loading =
			sample->mode == MODE_KERNEL && has_stale_state(walker);
	if (!sample->registers.size || (walker->process->is_loading && !sample->stack_was_cut))
		return sample->mode == MODE_KERNEL ? ROOT_COMPLETE : ROOT_UNWIND_FAILED;
	enum trace_root root = take_or_unwind(walker, target, out);

	return root == ROOT_STACK_TRUNCATED && sample->stack_was_cut ? ROOT_OVERLOAD : root;
}

static enum trace_root unwind_stopped(struct walker *walker, struct unwind_target *target,
				      user_frame_list *out)
{
	walker->window.count = 0;
	target->read_stack = read_stack;

	enum trace_root root = unwind_stack(target, *walker->observed->sample.stopped, out);

	return root == ROOT_STACK_TRUNCATED ? ROOT_UNWIND_FAILED
					    : root; // There was no copy to end.
}

// By its addresses in the process.
static bool find_function(struct walker *walker, uint64_t address, struct function *out)
{
	const struct mapping *mapping = address_space_find(&walker->process->space, address);

	if (!mapping || !mapping->object)
		return false;
	uint64_t offset = mapping_offset_of(mapping, address);

	objects_load(walker->objects, mapping->object);
	if (!object_find_function(mapping->object, offset, out))
		return false;
	out->start += address - offset;
	return true;
}

// The C library keeps no frame pointers, so a chain ends one frame past a thread's first function.
static bool reaches_thread_start(struct walker *walker, const user_frame_list *frames)
{
	for (size_t i = frames->count > 2 ? frames->count - 2 : 0; i < frames->count; i++) {
		struct function function;

		if (find_function(walker, frames->items[i].address - frames->items[i].is_return,
				  &function) &&
		    function.name &&
		    (strcmp(function.name, "main") == 0 ||
		     strcmp(function.name, "start_thread") == 0))
			return true;
	}
	return false;
}

static enum trace_root find_user_frames(struct walker *walker, user_frame_list *out)
{
	const struct observed_sample *sample = &walker->observed->sample;
	size_t chain_length = walker->user_chain.count;
	struct unwind_target target = {
		.arch = walker->arch,
		.context = walker,
		.find_code = find_code,
		.read_generated_code = walker->is_live ? read_generated_code : NULL,
	};

	if (sample->call_graph == CALL_GRAPH_NONE)
		return ROOT_NOT_ASKED;
	if (sample->stopped)
		return unwind_stopped(walker, &target, out);
	if (sample->mode == MODE_OTHER || (sample->cannot_unwind && !chain_length))
		return ROOT_UNWIND_FAILED;
	// simpleperf puts the frames that it has unwound in the chain.
	if (sample->call_graph == CALL_GRAPH_UNWIND && !sample->cannot_unwind &&
	    (sample->stack.size || !chain_length))
		return unwind_copy(walker, &target, out);
	if (!chain_length && sample->mode == MODE_KERNEL)
		return ROOT_COMPLETE;

	enum trace_root root =
		unwind_check_chain(&target, walker->user_chain.items, chain_length, out);

	return reaches_thread_start(walker, out) ? ROOT_COMPLETE : root;
}

static bool in_one_function(struct walker *walker, uint64_t address, struct user_frame frame)
{
	struct function function;

	return find_function(walker, address, &function) &&
	       frame.address - frame.is_return - function.start < function.size;
}

// A precise event's address is from a little before the stack was taken, and a call or a return
// may lie between the two.
static void begin_at(struct walker *walker, uint64_t ip, user_frame_list *frames)
{
	const struct user_frame leaf[] = { { ip, false }, { 0, false } };
	size_t replaced = 0, added = 1;

	if (frames->count &&
	    (frames->items[0].address == ip || in_one_function(walker, ip, frames->items[0])))
		replaced = 1;
	else if (frames->count > 1 && in_one_function(walker, ip, frames->items[1]))
		replaced = 2;
	else if (frames->count)
		added = 2;

	size_t kept = frames->count - replaced;

	vector_reserve(frames, added + kept);
	if (added != replaced)
		memmove(frames->items + added, frames->items + replaced, kept * sizeof(*leaf));
	memcpy(frames->items, leaf, added * sizeof(*leaf));
	frames->count = added + kept;
}

static bool in_one_kernel_function(struct walker *walker, uint64_t address, uint64_t other)
{
	struct function function;

	return address == other ||
	       (kernel_space_locate(walker->kernel, address, false, &function).function &&
		other - function.start < function.size);
}

// The same, for a sample in the kernel.
static void begin_in_kernel_at(struct walker *walker, uint64_t ip, struct walked_stack *out)
{
	const uint64_t *chain = walker->kernel_chain.items;
	size_t length = walker->kernel_chain.count, replaced = 0;

	vector_push(&out->kernel, ip);
	if (length && in_one_kernel_function(walker, ip, chain[0]))
		replaced = 1;
	else if (length > 1 && in_one_kernel_function(walker, ip, chain[1] - 1))
		replaced = 2;
	else if (length)
		vector_push(&out->kernel, 0);
	for (size_t i = replaced; i < length; i++)
		vector_push(&out->kernel, chain[i]);
}

void walker_walk(struct walker *walker, struct process *process, const struct observation *observed,
		 struct walked_stack *out)
{
	walker->process = process;
	walker->observed = observed;
	walker->kernel_chain.count = walker->user_chain.count = 0;
	out->kernel.count = out->user.count = 0;
	split_callchain(walker, &observed->sample);
	out->root = find_user_frames(walker, &out->user);
	if (observed->sample.mode == MODE_USER)
		begin_at(walker, observed->sample.ip, &out->user);
	else if (observed->sample.mode == MODE_KERNEL)
		begin_in_kernel_at(walker, observed->sample.ip, out);
}
