// base/vector.h: a typed, growing array. All zeros is an empty vector. Growth moves the items, so
// keep indexes across it, not pointers. The macros take a pointer and evaluate it repeatedly.
#pragma once

#include "base/memory.h"

#define VECTOR(type)                    \
	struct {                        \
		typeof(type) *items;    \
		size_t count, capacity; \
	}

#define vector_reserve(vector, wanted)                                                      \
	({                                                                                  \
		size_t wanted_ = (wanted);                                                  \
		if (wanted_ > (vector)->capacity)                                           \
			(vector)->items = vector_grow((vector)->items, &(vector)->capacity, \
						      wanted_, sizeof(*(vector)->items));   \
	})

// Appends a value and gives its address.
#define vector_push(vector, ...)                                  \
	({                                                        \
		typeof(*(vector)->items) pushed_ = (__VA_ARGS__); \
		vector_reserve(vector, (vector)->count + 1);      \
		(vector)->items[(vector)->count] = pushed_;       \
		&(vector)->items[(vector)->count++];              \
	})

// Sets the count. New items are zero.
#define vector_resize(vector, new_count)                                     \
	({                                                                   \
		size_t count_ = (new_count);                                 \
		vector_reserve(vector, count_);                              \
		vector_clear_range((vector)->items, (vector)->count, count_, \
				   sizeof(*(vector)->items));                \
		(void)((vector)->count = count_);                            \
	})

// The address of an item, for a vector used as a map from small ids: it grows to hold the index.
#define vector_slot(vector, index)                         \
	({                                                 \
		size_t index_ = (index);                   \
		if (index_ >= (vector)->count)             \
			vector_resize(vector, index_ + 1); \
		&(vector)->items[index_];                  \
	})

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

// The vector must not grow during the loop.
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared.
#define vector_each(item, vector)                \
	for (__auto_type item = (vector)->items; \
	     (item) && (item) < (vector)->items + (vector)->count; (item)++)
// NOLINTEND(bugprone-macro-parentheses)

#define vector_sort(vector, compare)                                                      \
	({                                                                                \
		if ((vector)->count > 1)                                                  \
			qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), \
			      compare);                                                   \
	})

// In a vector sorted by a field, the number of leading items whose field is at most the value.
#define vector_count_up_to(vector, field, value)                       \
	({                                                             \
		size_t low_ = 0, high_ = (vector)->count;              \
		while (low_ < high_) {                                 \
			size_t middle_ = low_ + (high_ - low_) / 2;    \
			if ((vector)->items[middle_].field <= (value)) \
				low_ = middle_ + 1;                    \
			else                                           \
				high_ = middle_;                       \
		}                                                      \
		low_;                                                  \
	})

// For comparison functions: -1, 0 or 1.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// Frees any VECTOR and leaves it empty. Also serves as SCOPED(vector_free).
void vector_free(void *vector);

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);
void vector_clear_range(void *items, size_t from, size_t to, size_t item_size);
