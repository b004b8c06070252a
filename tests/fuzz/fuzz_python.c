// A Python process's memory and its captured frames, under any layout: a process can write the one
// that the preloaded library uses.
#include "tests/fuzz/support.h"
#include "tests/support/python_memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct python_layout layout;

	if (size <= sizeof(layout))
		return 0;
	memcpy(&layout, data, sizeof(layout));
	read_python_from_noise(layout,
			       (struct bytes){ data + sizeof(layout), size - sizeof(layout) });
	return 0;
}
