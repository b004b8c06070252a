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
		struct place place =
			kernel_space_place(builder->kernel, *address, is_return, &function);

		vector_push(&builder->locations, catalog_location(builder->catalog, &place));
		is_return = !place.function || !enters_from_interrupt(function.name);
	}
}

static uint32_t user_location(struct stack_builder *builder, struct process *process, uint64_t time,
			      struct user_frame frame)
{
	uint64_t inside = frame.address - frame.is_return;
	struct mapping *mapping = address_space_find(&process->space, inside);
	struct place place = { .offset = frame.address, .is_return = frame.is_return };
	struct function generated;

	if (!mapping) {
		place.object = objects_unknown(builder->objects);
	} else if (!mapping->object) {
		place = jits_place(builder->jits,
				   &(struct jit_spot){ process, mapping, inside, time },
				   frame.is_return, &generated);
	} else {
		objects_load(builder->objects, mapping->object);
		catalog_mapping(builder->catalog, process, mapping);
		place.object = mapping->object;
		if (place.object->kind != OBJECT_JIT)
			place.offset = mapping_offset_of(mapping, frame.address);
	}
	return catalog_location(builder->catalog, &place);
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
		id = catalog_stack(builder->catalog, id, builder->locations.items[i]);
	return id;
}
