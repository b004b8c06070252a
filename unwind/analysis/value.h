// unwind/analysis/value.h: a value that is known in terms of the registers and the memory at the
// place where an analysis began.
#pragma once

#include <string.h>

#include "unwind/arch.h"

enum {
	MAX_LOADS = 2
};

// The bases below these are the registers.
enum {
	BASE_ZERO = MAX_REGISTERS, // The value is a constant.
	BASE_TABLE_ENTRY, // Some entry of a table at a known address.
	// This and all above: something unknown, such as a realigned stack pointer. Each has its
	// own number, so that what is stored relative to it can be found again.
	BASE_UNKNOWN,
};

// Take the base. For each load, add its offset and read the word there. Then add `offset`.
// On the way one more register may be added or subtracted, as when sp is raised by a size that was
// saved. Values are compared as bytes, so there is no padding, and unused members are zero.
struct value {
	int64_t offset;
	union {
		int32_t load_offsets[MAX_LOADS];
		struct {
			uint32_t address, count; // The count is 0 if it is not known.
		} table;
	};
	uint32_t base;
	uint8_t loads;
	union {
		struct {
			int8_t sign; // 0 if there is none.
			uint8_t reg, loads_before;
		} addend;
		struct {
			uint8_t size;
			int8_t scale;
			bool is_signed;
		} entry;
	};
};

#define VALUE_UNKNOWN ((struct value){ .base = BASE_UNKNOWN })

static inline struct value value_of_register(unsigned reg)
{
	return (struct value){ .base = reg };
}

static inline bool value_equal(struct value a, struct value b)
{
	return memcmp(&a, &b, sizeof(a)) == 0;
}

static inline struct value value_plus(struct value value, uint64_t addend)
{
	value.offset = (uint64_t)value.offset + addend;
	return value;
}

// Whether the two differ by a constant.
static inline bool value_is_related(struct value a, struct value b)
{
	a.offset = b.offset;
	return value_equal(a, b);
}

// Whether a sample's registers and stack can give it.
static inline bool value_is_computable(struct value value)
{
	return value.base < MAX_REGISTERS;
}

static inline bool value_is_register_plus_constant(struct value value)
{
	return value_is_computable(value) && !value.loads && !value.addend.sign;
}

// The word at an address, before anything was stored there.
static inline struct value value_at(struct value address)
{
	if (!value_is_computable(address) || address.loads == MAX_LOADS ||
	    address.offset != (int32_t)address.offset)
		return VALUE_UNKNOWN;
	address.load_offsets[address.loads++] = address.offset;
	address.offset = 0;
	return address;
}

// Whether it is a word of memory, with nothing added.
static inline bool value_is_loaded(struct value value)
{
	return value.loads && !value.offset &&
	       !(value.addend.sign && value.addend.loads_before == value.loads);
}

// The address of such a word.
static inline struct value value_address(struct value value)
{
	value.offset = value.load_offsets[--value.loads];
	value.load_offsets[value.loads] = 0;
	return value;
}
