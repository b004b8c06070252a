// runtimes/v8/heap.h: reads objects from V8's heap. A value is a small integer, or the address of
// an object plus one. A failed read gives 0, which is no object, so a chain of reads needs one
// check.
#pragma once

#include "runtimes/runtime.h"
#include "runtimes/v8/layout.h"

enum {
	V8_WORD = 8,
	V8_OBJECT_TAG = 1,
	V8_ARRAY_LENGTH = 8,
	V8_ARRAY_HEADER = 16,
};

// The owner sets the first two.
struct v8_heap {
	struct v8_layout layout;
	struct runtime_memory memory;
	uint64_t maps[V8_TYPE_COUNT]; // The map of each type, once seen. These never move.
};

typedef VECTOR(uint16_t) v8_text; // In UTF-16.

static inline bool v8_is_object(uint64_t value)
{
	return (value & (V8_WORD - 1)) == V8_OBJECT_TAG;
}

static inline bool v8_is_integer(uint64_t value)
{
	return !(uint32_t)value;
}

static inline int32_t v8_integer(uint64_t value)
{
	return (int32_t)(value >> 32);
}

bool v8_read(const struct v8_heap *heap, uint64_t object, uint64_t offset, void *out, size_t size);
uint64_t v8_field(const struct v8_heap *heap, uint64_t object, uint64_t offset);
uint64_t v8_element(const struct v8_heap *heap, uint64_t array, uint32_t index); // Within bounds.

// Whether an object with this first word is of the type.
bool v8_is_map_of(struct v8_heap *heap, uint64_t map, enum v8_type type);
bool v8_is(struct v8_heap *heap, uint64_t object, enum v8_type type);
// The content of an array of bytes or of bytecode.
bool v8_read_bytes(struct v8_heap *heap, uint64_t array, byte_buffer *out);

enum v8_text_result {
	V8_TEXT_READ,
	V8_TEXT_NONE, // It is `undefined`, too long, or an external string that is not cached.
	V8_TEXT_FAILED, // It is no string. The collector may be moving it.
};

enum v8_text_result v8_read_text(struct v8_heap *heap, uint64_t string, size_t limit, v8_text *out);
// In UTF-8, and "" for V8_TEXT_NONE. NULL if it failed.
char *v8_read_name(struct v8_heap *heap, uint64_t string);
