#include "base/intern.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

// The layout of every INTERN, whatever its item.
struct __attribute__((may_alias)) untyped {
	char *items;
	size_t count, capacity;
	struct intern_index index;
};

enum {
	FIRST_SLOT_COUNT = 16,
	SMALL_SLOT_COUNT = 1 << 16, // Below it, room is cheaper than moving every key again.
};

// Hashing and comparing take a third of the instructions when the compiler knows the key's size.
#define WITH_KNOWN_SIZE(size, function, ...)        \
	((size) == 4	? function(4, __VA_ARGS__)  \
	 : (size) == 8	? function(8, __VA_ARGS__)  \
	 : (size) == 16 ? function(16, __VA_ARGS__) \
	 : (size) == 24 ? function(24, __VA_ARGS__) \
			: function(size, __VA_ARGS__))

static ALWAYS_INLINE uint32_t hash_key(size_t size, const void *key)
{
	// An address changes with each run, so a file cannot be built to make its keys collide.
	return XXH3_64bits_withSeed(key, size, (uintptr_t)&intern_free);
}

// The slot that holds the key, or the empty one where it belongs.
static ALWAYS_INLINE struct intern_slot *probe(const struct untyped *table, uint32_t hash,
					       const void *key, size_t key_size, size_t item_size)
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
	size_t factor = index->slot_count < SMALL_SLOT_COUNT ? 4 : 2;
	size_t count = index->slot_count ? index->slot_count * factor : FIRST_SLOT_COUNT;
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

static ALWAYS_INLINE uint32_t add(size_t key_size, struct untyped *self, const void *key,
				  size_t item_size)
{
	uint32_t hash = hash_key(key_size, key);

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

uint32_t intern_add_key(void *table, const void *key, size_t key_size, size_t item_size)
{
	return WITH_KNOWN_SIZE(key_size, add, table, key, item_size);
}

static ALWAYS_INLINE uint32_t find(size_t key_size, const struct untyped *self, const void *key,
				   size_t item_size)
{
	if (!self->count)
		return INTERN_NONE;
	return probe(self, hash_key(key_size, key), key, key_size, item_size)->id_plus_one - 1;
}

uint32_t intern_find_key(const void *table, const void *key, size_t key_size, size_t item_size)
{
	return WITH_KNOWN_SIZE(key_size, find, table, key, item_size);
}

void intern_index_keys(void *table, size_t key_size, size_t item_size)
{
	struct untyped *self = table;

	while (self->count * 3 >= self->index.slot_count * 2)
		grow_index(&self->index);
	for (uint32_t id = 0; id < self->count; id++) {
		const char *key = self->items + id * item_size;
		uint32_t hash = hash_key(key_size, key);

		*probe(self, hash, key, key_size, item_size) = (struct intern_slot){ hash, id + 1 };
	}
}

void intern_prefetch_keys(const void *table, const void *keys, size_t count, size_t key_size,
			  size_t item_size)
{
	const struct untyped *self = table;
	const struct intern_slot *slots[INTERN_BATCH];

	if (!self->count)
		return;
	for (size_t i = 0; i < count; i++) {
		uint32_t hash =
			WITH_KNOWN_SIZE(key_size, hash_key, (const char *)keys + i * key_size);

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

void intern_drop_index(void *table)
{
	struct untyped *self = table;

	free(self->index.slots);
	self->index = (struct intern_index){ 0 };
}

void intern_clear(void *table)
{
	struct untyped *self = table;

	// A large index is not wiped over and over for a few keys.
	if (self->count * 16 <= self->index.slot_count) {
		intern_free(table);
		return;
	}
	memset(self->index.slots, 0, self->index.slot_count * sizeof(*self->index.slots));
	self->count = 0;
}

void intern_free(void *table)
{
	struct untyped *self = table;

	free(self->items);
	free(self->index.slots);
	*self = (struct untyped){ 0 };
}
