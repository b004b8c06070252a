#include "unwind/target.h"

#include <sys/param.h>

enum {
	LOOK_BACK = 1024,
	NEARBY = 16
};

bool target_read_distant_word(const struct unwind_target *target, uint64_t address, uint64_t *out)
{
	for (size_t i = 0; i < target->range_count; i++) {
		if (memory_range_read_word(target->ranges[i], address, out))
			return true;
	}
	return target->read_stack &&
	       target->read_stack(target->context, address, out, sizeof(*out)) == sizeof(*out);
}

enum frame_shape target_frame_shape_within(const struct arch *arch, memory_reader *read,
					   void *context, uint64_t function_start, uint64_t address,
					   bool is_return, size_t reach)
{
	bool from_start = function_start && address - function_start <= reach;
	size_t back = from_start ? address - function_start : MIN(address, NEARBY);
	uint8_t nearby[LOOK_BACK + NEARBY];
	AUTO(free) uint8_t *distant = back > LOOK_BACK ? mem_zalloc(back + NEARBY) : NULL;
	uint8_t *code = distant ? distant : nearby;
	size_t size = read(context, address - back, code, back + NEARBY);

	if (size <= back)
		return from_start && !back ? SHAPE_FRAMELESS : SHAPE_FRAME_POINTER;

	// The code after a return address has not run yet, so it says nothing about the frame.
	struct code_window window = { .before = { code, back },
				      .after = { code + back, is_return ? 0 : size - back },
				      .from_function_start = from_start };

	return arch->frame_shape(&window);
}

enum frame_shape target_frame_shape(const struct arch *arch, memory_reader *read, void *context,
				    uint64_t function_start, uint64_t address, bool is_return)
{
	return target_frame_shape_within(arch, read, context, function_start, address, is_return,
					 LOOK_BACK);
}
