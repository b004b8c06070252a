#include "record/pipeline/stacks.h"

#include <linux/perf_event.h>
#include <sys/uio.h>

#include "base/cursor.h"
#include "base/text.h"

void stack_builder_deinit(struct stack_builder *builder)
{
	vector_free(&builder->kernel_chain);
	vector_free(&builder->user_chain);
	vector_free(&builder->user_frames);
	vector_free(&builder->locations);
}

static void split_callchain(struct stack_builder *builder, const struct observed_sample *sample)
{
	struct cursor words = cursor_over(sample->callchain);
	uint64_t context = sample->mode == MODE_KERNEL ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;

	builder->kernel_chain.count = 0;
	builder->user_chain.count = 0;
	while (cursor_left(&words)) {
		uint64_t word = cursor_le64(&words);

		if (word >= (uint64_t)PERF_CONTEXT_MAX)
			context = word;
		else if (context == (uint64_t)PERF_CONTEXT_KERNEL)
			vector_push(&builder->kernel_chain, word);
		else if (context == (uint64_t)PERF_CONTEXT_USER)
			vector_push(&builder->user_chain, word);
	}
	// A precise event's address is from a little before the interrupt that took the chain.
	if (sample->mode == MODE_KERNEL)
		*vector_slot(&builder->kernel_chain, 0) = sample->ip;
	else
		builder->kernel_chain.count = 0;
}

static void add_place(struct stack_builder *builder, const struct place *place)
{
	vector_push(&builder->locations, catalog_location(builder->catalog, place));
}

// The frame under one of these was interrupted, so its address is not a return address.
static bool enters_from_interrupt(const char *name)
{
	return text_starts_with(name, "asm_") || text_starts_with(name, "el1h_64");
}

static void add_kernel_frames(struct stack_builder *builder)
{
	bool is_return = false;

	vector_each (address, &builder->kernel_chain) {
		struct function function;
		struct place place =
			kernel_space_place(builder->kernel, *address, is_return, &function);

		add_place(builder, &place);
		is_return = !place.function || !enters_from_interrupt(function.name);
	}
}

static struct place place_of(struct stack_builder *builder, struct user_frame frame)
{
	struct mapping *mapping =
		address_space_find(&builder->process->space, frame.address - frame.is_return);
	struct place place = { .offset = frame.address, .is_return = frame.is_return };

	if (!mapping) {
		place.object = objects_named(builder->objects, OBJECT_UNKNOWN, "[unknown]", 0);
	} else if (!mapping->object) {
		struct jit_spot spot = { builder->process, mapping, frame.address - frame.is_return,
					 builder->time };

		place = jits_place(builder->jits, &spot, frame.is_return, &builder->generated);
	} else {
		objects_load(builder->objects, mapping->object);
		catalog_mapping(builder->catalog, builder->process, mapping);
		place.object = mapping->object;
		if (place.object->kind != OBJECT_JIT)
			place.offset = frame.address - mapping->start + mapping->offset;
	}
	return place;
}

static bool find_code(void *context, uint64_t address, struct code *out)
{
	struct stack_builder *builder = context;
	const struct mapping *mapping = address_space_find(&builder->process->space, address);
	uint64_t elf_address;

	if (!mapping)
		return false;
	struct object *object = mapping->object;

	if (!object) {
		jits_find_code(
			builder->jits,
			&(struct jit_spot){ builder->process, mapping, address, builder->time },
			out);
		return true;
	}
	*out = (struct code){ .is_generated = object->kind == OBJECT_JIT };
	objects_load(builder->objects, object);
	if (object->rules &&
	    elf_file_address_of(object->binary->file, address - mapping->start + mapping->offset,
				&elf_address)) {
		out->rules = object->rules;
		out->bias = address - elf_address;
	}
	return true;
}

static size_t read_generated_code(void *context, uint64_t address, void *out, size_t size)
{
	const struct stack_builder *builder = context;
	// NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process.
	struct iovec local = { out, size }, remote = { (void *)address, size };
	ssize_t got = process_vm_readv(builder->process->pid, &local, 1, &remote, 1, 0);

	return got < 0 ? 0 : got;
}

static struct registers registers_of(const struct arch *arch, const struct observed_sample *sample)
{
	struct cursor words = cursor_over(sample->registers);
	struct registers registers = { 0 };

	for (unsigned bit = 0; bit < MAX_REGISTERS; bit++) {
		if (!(sample->register_mask >> bit & 1))
			continue;
		uint64_t value = cursor_le64(&words);

		if (bit == arch->perf_pc)
			registers.pc = value;
		else if (arch->from_perf[bit] >= 0)
			registers_set(&registers, arch->from_perf[bit], value);
	}
	return registers;
}

static enum trace_root unwind_copy(struct stack_builder *builder, struct unwind_target *target,
				   const struct observed_sample *sample)
{
	// Kernel threads have no user state, nor has a process in the middle of its exec.
	builder->process->is_loading &= sample->mode == MODE_KERNEL && !sample->stack.size;
	if (!sample->registers.size || (builder->process->is_loading && !sample->stack_was_cut))
		return sample->mode == MODE_KERNEL ? ROOT_COMPLETE : ROOT_NO_WAY_ON;
	struct registers registers = registers_of(builder->arch, sample);

	target->stack_start = registers.value[builder->arch->sp];
	target->stack = sample->stack;

	enum trace_root root = unwind_stack(target, registers, &builder->user_frames);

	return root == ROOT_COPY_ENDED && sample->stack_was_cut ? ROOT_OVERLOAD : root;
}

// The C library keeps no frame pointers, so a chain ends one frame past a thread's first function.
static bool reaches_thread_start(struct stack_builder *builder)
{
	const user_frame_list *frames = &builder->user_frames;

	for (size_t i = frames->count > 2 ? frames->count - 2 : 0; i < frames->count; i++) {
		struct place place = place_of(builder, frames->items[i]);
		struct function function;

		if (object_find_function(place.object, place.offset - place.is_return, &function) &&
		    function.name &&
		    (strcmp(function.name, "main") == 0 ||
		     strcmp(function.name, "start_thread") == 0))
			return true;
	}
	return false;
}

static enum trace_root find_user_frames(struct stack_builder *builder,
					const struct observed_sample *sample)
{
	struct unwind_target target = { .arch = builder->arch,
					.context = builder,
					.find_code = find_code,
					.read_generated_code =
						builder->is_live ? read_generated_code : NULL };

	if (sample->call_graph == CALL_GRAPH_NONE)
		return ROOT_NOT_ASKED;
	if (sample->mode == MODE_OTHER || (sample->cannot_unwind && !builder->user_chain.count))
		return ROOT_NO_WAY_ON;
	// simpleperf puts the frames that it has unwound in the chain.
	if (sample->call_graph == CALL_GRAPH_UNWIND && !sample->cannot_unwind &&
	    (sample->stack.size || !builder->user_chain.count))
		return unwind_copy(builder, &target, sample);
	if (!builder->user_chain.count && sample->mode == MODE_KERNEL)
		return ROOT_COMPLETE;

	enum trace_root root = unwind_check_chain(&target, builder->user_chain.items,
						  builder->user_chain.count, &builder->user_frames);

	return reaches_thread_start(builder) ? ROOT_COMPLETE : root;
}

static bool in_one_function(struct stack_builder *builder, uint64_t address,
			    struct user_frame frame)
{
	const struct mapping *mapping = address_space_find(&builder->process->space, address);
	struct function function;

	if (!mapping || !mapping->object)
		return false;
	objects_load(builder->objects, mapping->object);
	uint64_t to_offset = mapping->offset - mapping->start;

	return object_find_function(mapping->object, address + to_offset, &function) &&
	       frame.address - frame.is_return + to_offset - function.start < function.size;
}

// A precise event's address is from a little before the stack was taken, and a call or a return
// may lie between the two.
static void begin_at(struct stack_builder *builder, uint64_t ip)
{
	user_frame_list *frames = &builder->user_frames;
	const struct user_frame leaf[] = { { ip, false }, { 0, false } };
	size_t replaced = 0, added = 1;

	if (frames->count &&
	    (frames->items[0].address == ip || in_one_function(builder, ip, frames->items[0])))
		replaced = 1;
	else if (frames->count > 1 && in_one_function(builder, ip, frames->items[1]))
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

uint32_t stack_builder_build(struct stack_builder *builder, struct process *process,
			     const struct observation *observed, enum trace_root *root)
{
	const struct observed_sample *sample = &observed->sample;

	builder->process = process;
	builder->time = observed->time;
	builder->user_frames.count = 0;
	builder->locations.count = 0;
	split_callchain(builder, sample);
	add_kernel_frames(builder);
	*root = find_user_frames(builder, sample);
	if (sample->mode == MODE_USER)
		begin_at(builder, sample->ip);

	vector_each (frame, &builder->user_frames) {
		if (frame->address || frame == builder->user_frames.items) {
			struct place place = place_of(builder, *frame);

			add_place(builder, &place);
		} else {
			vector_push(&builder->locations, 0);
		}
	}

	uint32_t stack = *root;

	for (size_t i = builder->locations.count; i--;)
		stack = catalog_stack(builder->catalog, stack, builder->locations.items[i]);
	return stack;
}
