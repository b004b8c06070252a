// base/intern.h: a vector with a hash index, which gives each distinct key a small, dense id.
//
// An item is a struct whose first member is called `key`; the rest is the caller's, and starts as
// zero. Keys are compared as bytes, so they must have no padding. All zeros is an empty table. The
// vector macros that only read work on it too.
#pragma once

#include "base/vector.h"

#define INTERN_NONE UINT32_MAX

struct intern_slot {
	uint32_t hash;
	uint32_t id_plus_one; // 0 while the slot is empty.
};

struct intern_index {
	struct intern_slot *slots;
	size_t slot_count; // A power of two, or 0.
};

#define INTERN(type)                       \
	struct {                           \
		typeof(type) *items;       \
		size_t count, capacity;    \
		struct intern_index index; \
	}

#define INTERN_CALL(function, table, ...)                                                       \
	({                                                                                      \
		typeof((table)->items->key) key_ = __VA_ARGS__;                                 \
		_Static_assert(offsetof(typeof(*(table)->items), key) == 0, "key comes first"); \
		function(table, &key_, sizeof(key_), sizeof(*(table)->items));                  \
	})

// Each takes the key as a value or a braced initializer: intern_id(&nodes, { parent, frame }).
#define intern_id(table, ...) INTERN_CALL(intern_add_key, table, __VA_ARGS__)
#define intern_find(table, ...) INTERN_CALL(intern_find_key, table, __VA_ARGS__) // Or INTERN_NONE.
#define intern_item(table, ...)                               \
	({                                                    \
		uint32_t id_ = intern_id(table, __VA_ARGS__); \
		&(table)->items[id_];                         \
	})

// Brings what up to INTERN_BATCH lookups will need into the cache, waiting for all of it at once.
#define INTERN_BATCH 32
#define intern_prefetch(table, keys, count)                                   \
	intern_prefetch_keys(table, keys, count, sizeof((table)->items->key), \
			     sizeof(*(table)->items))

// Keys that are known to differ may be added with vector_push. Call this before the next lookup.
#define intern_index(table) \
	intern_index_keys(table, sizeof((table)->items->key), sizeof(*(table)->items))

// Frees the index of a table in which nothing more will be looked up.
void intern_drop_index(void *table);
// Empties any INTERN, and keeps its memory for the next keys.
void intern_clear(void *table);
// Frees any INTERN and leaves it empty. Also serves as SCOPED(intern_free).
void intern_free(void *table);

uint32_t intern_add_key(void *table, const void *key, size_t key_size, size_t item_size);
uint32_t intern_find_key(const void *table, const void *key, size_t key_size, size_t item_size);
void intern_index_keys(void *table, size_t key_size, size_t item_size);
void intern_prefetch_keys(const void *table, const void *keys, size_t count, size_t key_size,
			  size_t item_size);
