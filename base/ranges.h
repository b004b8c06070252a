// base/ranges.h: a set of numbers, written as 0,2-3. An empty set allows every number.
#pragma once

#include "base/error.h"
#include "base/vector.h"

struct range {
	uint32_t first, last;
};

typedef VECTOR(struct range) range_list;

MUST_USE struct error *ranges_parse(range_list *ranges, const char *text); // Adds to the set.
bool ranges_allow(const range_list *ranges, uint32_t number);
