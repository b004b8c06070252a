// preload/heap/object_range.h: the addresses that a program or a library takes up.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct object_range {
	uintptr_t start, end;
};

struct object_range object_range_of(const void *address); // Empty if no object holds it.

static inline bool object_range_has(struct object_range range, const void *address)
{
	return (uintptr_t)address >= range.start && (uintptr_t)address < range.end;
}
