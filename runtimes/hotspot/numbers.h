// runtimes/hotspot/numbers.h: HotSpot's compressed numbers (UNSIGNED5), as in its tables of lines
// and scopes. Each takes one to five bytes, and ends at the first that is below 192.
#pragma once

#include "base/cursor.h"
#include "runtimes/hotspot/jvm.h"

static inline uint32_t cursor_unsigned5(struct cursor *cursor, const struct jvm *jvm)
{
	uint32_t least = jvm->library.version >= NO_ZERO_BYTES_SINCE, sum = 0;

	for (unsigned i = 0; i < 5; i++) {
		uint32_t byte = cursor_u8(cursor);

		sum += (byte - least) << 6 * i;
		if (byte < 192)
			break;
	}
	return sum;
}

// The sign is the lowest bit. The result is in two's complement.
static inline uint32_t cursor_signed5(struct cursor *cursor, const struct jvm *jvm)
{
	uint32_t value = cursor_unsigned5(cursor, jvm);

	return value >> 1 ^ -(value & 1);
}
