#include "base/intern.h"

#include <string.h>
#include <xxhash.h>

// The layout of every INTERN, whatever its item.
struct __attribute__((may_alias)) untyped {
	char *items;
	size_t count, capacity;
	struct intern_index index;
};

enum {
	FIRST_SLOT_COUNT = 16
};

static uint32_t hash_key(const void *key, size_t size)
{
	// An address changes with each run, so a file cannot be built to make its keys collide.
	return XXH3_64bits_withSeed(key, size, (uintptr_t)&hash_key);
}

// The slot that holds the key, or the empty one where it belongs.
static struct intern_slot *probe(const struct untyped *table, uint32_t hash, const void *key,
				 size_t key_size, size_t item_size)
{
	size_t mask = table->index.slot_count - 1;

	for (size_t at = hash & mask;; at = (at + 1) & mask) {
		struct intern_slot *slot = &table->index.slots[at];

		if (!slot->id_plus_one)
			return slot;
		if (slot->hash == hash &&
		    memcmp(table->items + (slot->id_plus_one - 1) * item_size, key, key_size) == 0)
			return slot;
	}
}

static void grow_index(struct intern_index *index)
{
	size_t count = index->slot_count ? index->slot_count * 2 : FIRST_SLOT_COUNT;
	struct intern_slot *slots = mem_array(count, sizeof(*slots));

	for (size_t i = 0; i < index->slot_count; i++) {
		if (!index->slots[i].id_plus_one)
			continue;
		size_t at = index->slots[i].hash & (count - 1);

		while (slots[at].id_plus_one)
			at = (at + 1) & (count - 1);
		slots[at] = index->slots[i];
	}
	free(index->slots);
	*index = (struct intern_index){ slots, count };
}

uint32_t intern_add_key(void *table, const void *key, size_t key_size, size_t item_size)
{
	struct untyped *self = table;
	uint32_t hash = hash_key(key, key_size);

	if (self->count * 3 >= self->index.slot_count * 2)
		grow_index(&self->index);
	struct intern_slot *slot = probe(self, hash, key, key_size, item_size);

	if (!slot->id_plus_one) {
		if (self->count == self->capacity)
			self->items = vector_grow(self->items, &self->capacity, self->count + 1,
						  item_size);
		char *item = self->items + self->count * item_size;

		memcpy(item, key, key_size);
		memset(item + key_size, 0, item_size - key_size);
		*slot = (struct intern_slot){ hash, ++self->count };
	}
	return slot->id_plus_one - 1;
}

uint32_t intern_find_key(const void *table, const void *key, size_t key_size, size_t item_size)
{
	const struct untyped *self = table;

	if (!self->count)
		return INTERN_NONE;
	return probe(self, hash_key(key, key_size), key, key_size, item_size)->id_plus_one - 1;
}

void intern_prefetch_keys(const void *table, const void *keys, size_t count, size_t key_size,
			  size_t item_size)
{
	const struct untyped *self = table;
	const struct intern_slot *slots[INTERN_BATCH];

	if (!self->count)
		return;
	for (size_t i = 0; i < count; i++) {
		uint32_t hash = hash_key((const char *)keys + i * key_size, key_size);

		slots[i] = &self->index.slots[hash & (self->index.slot_count - 1)];
		__builtin_prefetch(slots[i]);
	}
	for (size_t i = 0; i < count; i++) {
		if (!slots[i]->id_plus_one)
			continue;
		const char *item = self->items + (slots[i]->id_plus_one - 1) * item_size;

		__builtin_prefetch(item);
		__builtin_prefetch(item + item_size - 1);
	}
}

void intern_free(void *table)
{
	struct untyped *self = table;

	free(self->items);
	free(self->index.slots);
	*self = (struct untyped){ 0 };
}
