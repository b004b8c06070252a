// base/units.h: quantities as people write them. The result is a value, so it needs no freeing and
// can stand in an argument list: printf("%s", units_size(size).text).
#pragma once

#include <stdint.h>

struct quantity {
	char text[32];
};

struct quantity units_count(uint64_t count); // 1,234,567
struct quantity units_duration(double nanoseconds); // 12.3 ms
struct quantity units_size(uint64_t bytes); // 45.6 KiB
struct quantity units_in(const char *unit, double amount); // "ns", "bytes", or else a count.
struct quantity units_percent(double percent); // 12.30%
// For programs: ten significant digits, or more if that is what the whole part takes.
struct quantity units_real(double number);
// 99.7%. Never rounds to 100% or to 0%.
struct quantity units_share(uint64_t part, uint64_t whole);

static inline const char *units_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
