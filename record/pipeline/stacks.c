#include "record/pipeline/stacks.h"

#include "base/text.h"

void stack_builder_deinit(struct stack_builder *builder)
{
	vector_free(&builder->locations);
}

// The frame under one of these was interrupted, so its address is not a return address.
static bool enters_from_interrupt(const char *name)
{
	return text_starts_with(name, "asm_") || text_starts_with(name, "el1h_64");
}

static void add_kernel_frames(struct stack_builder *builder, const struct walked_stack *stack)
{
	bool is_return = false;

	vector_each (address, &stack->kernel) {
		if (!*address && address != stack->kernel.items) {
			vector_push(&builder->locations, 0);
			is_return = false;
			continue;
		}
		struct function function;
		struct code_location where =
			kernel_space_locate(builder->kernel, *address, is_return, &function);

		vector_push(&builder->locations, trace_tables_location(builder->tables, &where));
		is_return = !where.function || !enters_from_interrupt(function.name);
	}
}

static uint32_t user_location(struct stack_builder *builder, struct process *process, uint64_t time,
			      struct user_frame frame)
{
	uint64_t inside = frame.address - frame.is_return;
	struct mapping *mapping = address_space_find(&process->space, inside);
	struct code_location where = { .offset = frame.address, .is_return = frame.is_return };
	struct function generated;

	if (!mapping) {
		where.object = objects_unknown(builder->objects);
	} else if (!mapping->object) {
		where = jits_locate(builder->jits,
				    &(struct jit_spot){ process, mapping, inside, time },
				    frame.is_return, &generated);
	} else {
		objects_load(builder->objects, mapping->object);
		trace_tables_mapping(builder->tables, process, mapping);
		where.object = mapping->object;
		if (where.object->kind != OBJECT_JIT)
			where.offset = mapping_offset_of(mapping, frame.address);
	}
	return trace_tables_location(builder->tables, &where);
}

uint32_t stack_builder_build(struct stack_builder *builder, struct process *process, uint64_t time,
			     const struct walked_stack *stack)
{
	uint32_t id = stack->root;

	builder->locations.count = 0;
	add_kernel_frames(builder, stack);
	vector_each (frame, &stack->user) {
		bool is_gap = !frame->address && frame != stack->user.items;

		vector_push(&builder->locations,
			    is_gap ? 0 : user_location(builder, process, time, *frame));
	}
	for (size_t i = builder->locations.count; i--;)
		id = trace_tables_stack(builder->tables, id, builder->locations.items[i]);
	return id;
}
