#include "record/pipeline/stacks.h"

#include <sys/param.h>

#include "base/text.h"

void stack_builder_init(struct stack_builder *builder, struct code_tables code,
			struct trace_tables *tables)
{
	*builder = (struct stack_builder){ .code = code, .tables = tables };
}

void stack_builder_deinit(struct stack_builder *builder)
{
	vector_free(&builder->locations);
	vector_free(&builder->previous);
}

void stack_builder_forget(struct stack_builder *builder)
{
	builder->previous.count = 0;
}

// The frame under one of these was interrupted, so its address is not a return address.
static bool enters_from_interrupt(const char *name)
{
	return text_starts_with(name, "asm_") || text_starts_with(name, "el1h_64");
}

// *is_return is true of this frame on entry, and of the next one afterwards.
static uint32_t kernel_location(struct stack_builder *builder, uint64_t address, bool *is_return)
{
	struct function function;
	struct code_location where =
		kernel_space_locate(builder->code.kernel, address, *is_return, &function);

	*is_return = !where.function || !enters_from_interrupt(function.name);
	return trace_tables_location(builder->tables, &where);
}

static uint32_t user_location(struct stack_builder *builder, struct process *process, uint64_t time,
			      const struct stack_frame *frame)
{
	uint64_t inside = stack_frame_code(frame);
	const struct mapping *mapping = address_space_find(&process->space, inside);
	struct code_location where = { .offset = frame->address, .is_return = frame->is_return };
	struct function generated;

	if (frame->kind == STACK_FRAME_STUB) {
		where = jits_locate_stub(builder->code.jits, process, frame, &generated);
	} else if (!mapping) {
		where.object = objects_unknown(builder->code.objects);
	} else if (!mapping->object) {
		where = jits_locate(builder->code.jits,
				    &(struct jit_spot){ process, mapping, inside, time },
				    frame->is_return, &generated);
	} else {
		objects_load(builder->code.objects, mapping->object);
		trace_tables_mapping(builder->tables, process, mapping);
		where.object = mapping->object;
		if (where.object->kind != OBJECT_JIT)
			where.offset = mapping_offset_of(mapping, frame->address);
	}
	where.is_interpreter = frame->is_interpreter;
	return trace_tables_location(builder->tables, &where);
}

uint32_t stack_builder_locate(struct stack_builder *builder, struct process *process, uint64_t time,
			      uint64_t address)
{
	// A recording of a 32-bit kernel tells its addresses only by its mappings.
	bool is_kernel =
		address >> 63 || address_space_peek(&builder->code.kernel->modules, address) ||
		(address >> 31 == 1 && address_space_peek(&builder->code.kernel->core, address));

	if (is_kernel && !address_space_peek(&process->space, address))
		return kernel_location(builder, address, &(bool){ false });
	return user_location(builder, process, time, &(struct stack_frame){ .address = address });
}

static bool is_as_built(const struct stack_frame *frame, const struct built_frame *built)
{
	if (frame->kind == STACK_FRAME_SCRIPT)
		return frame->function == built->function && frame->line == built->line;
	return frame->kind == STACK_FRAME_NATIVE && !built->function &&
	       frame->address == built->address && frame->is_return == built->is_return &&
	       frame->is_interpreter == built->is_interpreter;
}

// Keeps the frames of the previous stack that this one has too.
static void keep_common_frames(struct stack_builder *builder, const struct process *process,
			       const struct walked_stack *stack)
{
	bool is_comparable = builder->previous_process == process->serial &&
			     builder->previous_root == stack->root;
	size_t most = is_comparable ? MIN(builder->previous.count, stack->frames.count) : 0;
	size_t common = 0;

	while (common < most &&
	       is_as_built(vector_last(&stack->frames) - common, &builder->previous.items[common]))
		common++;
	builder->previous.count = common;
	builder->previous_process = process->serial;
	builder->previous_root = stack->root;
}

static void locate_frames(struct stack_builder *builder, struct process *process, uint64_t time,
			  const struct stack_frame *frames, size_t count)
{
	bool is_kernel_return = false;

	builder->locations.count = 0;
	for (const struct stack_frame *frame = frames; count--; frame++) {
		uint32_t location = 0; // Which is how a trace marks a gap.

		if (frame->kind == STACK_FRAME_GAP)
			is_kernel_return = false;
		else if (frame->kind == STACK_FRAME_KERNEL)
			location = kernel_location(builder, frame->address, &is_kernel_return);
		else if (frame->kind == STACK_FRAME_SCRIPT)
			location = trace_tables_script_location(builder->tables, frame->function,
								frame->line);
		else
			location = user_location(builder, process, time, frame);
		vector_push(&builder->locations, location);
	}
}

uint32_t stack_builder_build(struct stack_builder *builder, struct process *process, uint64_t time,
			     const struct walked_stack *stack)
{
	keep_common_frames(builder, process, stack);

	size_t count = stack->frames.count - builder->previous.count;
	uint32_t id =
		builder->previous.count ? vector_last(&builder->previous)->stack : stack->root;
	bool is_reusable = true;

	locate_frames(builder, process, time, stack->frames.items, count);
	while (count--) {
		const struct stack_frame *frame = &stack->frames.items[count];
		bool is_script = frame->kind == STACK_FRAME_SCRIPT;

		id = trace_tables_stack(builder->tables, id, builder->locations.items[count]);
		// Generated code may be another function's by the next sample.
		is_reusable &= frame->kind == STACK_FRAME_NATIVE || is_script;
		if (is_reusable)
			vector_push(&builder->previous,
				    (struct built_frame){ frame->address,
							  is_script ? frame->function : NULL,
							  frame->line, id, frame->is_return,
							  frame->is_interpreter });
	}
	return id;
}
