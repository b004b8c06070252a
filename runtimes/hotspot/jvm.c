#include "runtimes/hotspot/jvm.h"

#include "base/cursor.h"

enum {
	MAX_COPY = 4 << 20
};

uint64_t jvm_integer(const struct jvm *jvm, uint64_t address, size_t size)
{
	uint64_t value = 0;

	return address && runtime_read(jvm->memory, address, &value, size) ? value : 0;
}

void jvm_text(const struct jvm *jvm, uint64_t address, char *out, size_t size)
{
	out[jvm->memory.read(jvm->memory.context, address, out, size - 1)] = '\0';
}

bool jvm_copy(const struct jvm *jvm, uint64_t address, uint64_t size, byte_buffer *out)
{
	out->count = 0;
	if (size > MAX_COPY)
		return false;
	vector_reserve(out, size);
	if (size && !runtime_read(jvm->memory, address, out->items, size))
		return false;
	out->count = size;
	return true;
}

uint64_t member_of(const byte_buffer *copy, uint64_t offset, size_t size)
{
	struct cursor cursor = cursor_over(buffer_bytes(copy));

	cursor_bytes(&cursor, offset);
	return cursor_integer(&cursor, size);
}
