#include "base/vector.h"

#include <string.h>
#include <sys/param.h>

enum {
	FIRST_CAPACITY = 8
};

void vector_free(void *vector)
{
	VECTOR(char) untyped;

	memcpy(&untyped, vector, sizeof(untyped));
	free(untyped.items);
	memset(vector, 0, sizeof(untyped));
}

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	*capacity = MAX(wanted, MAX(*capacity * 2, FIRST_CAPACITY));
	return mem_resize(items, *capacity, item_size);
}

void vector_clear_range(void *items, size_t from, size_t to, size_t item_size)
{
	if (from < to)
		memset((char *)items + from * item_size, 0, (to - from) * item_size);
}
