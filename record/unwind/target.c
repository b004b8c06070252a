#include "record/unwind/target.h"

#include <sys/param.h>

enum {
	LOOK_BACK = 1024,
	GLANCE = 16
};

enum frame_shape target_frame_shape(const struct arch *arch, memory_reader *read, void *context,
				    uint64_t function_start, uint64_t address, bool is_return)
{
	uint8_t code[LOOK_BACK + GLANCE];
	bool from_start = function_start && address - function_start <= LOOK_BACK;
	size_t back = from_start ? address - function_start : MIN(address, GLANCE);
	size_t size = read(context, address - back, code, back + GLANCE);

	if (size <= back)
		return from_start && !back ? SHAPE_BARE : SHAPE_LINKED;

	// What follows a call says nothing of the frame while the call lasts.
	struct code_window window = { .before = { code, back },
				      .after = { code + back, is_return ? 0 : size - back },
				      .from_function_start = from_start };

	return arch->frame_shape(&window);
}
