#include "unwind/target.h"

bool target_read_distant_word(const struct unwind_target *target, uint64_t address, uint64_t *out)
{
	for (size_t i = 0; i < target->range_count; i++) {
		if (memory_range_read_word(target->ranges[i], address, out))
			return true;
	}
	return false;
}
