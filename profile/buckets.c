// profile/buckets.c: finds the bucket of a key. Most stacks are sampled in only one context, so the
// first bucket of each is found by the stack's id, and only the others are in the hash index.
#include <string.h>

#include "profile/profile.h"

// NO_ID if the stack has no bucket.
static uint32_t first_of(const struct buckets *buckets, uint32_t stack)
{
	return stack < buckets->first_plus_one.count ? buckets->first_plus_one.items[stack] - 1
						     : NO_ID;
}

static bool has_key(const struct buckets *buckets, uint32_t id, const struct sample_key *key)
{
	return memcmp(&buckets->items[id].key, key, sizeof(*key)) == 0;
}

uint32_t buckets_add(struct buckets *buckets, const struct sample_key *key)
{
	uint32_t first = first_of(buckets, key->stack);

	if (first != NO_ID)
		return has_key(buckets, first, key) ? first : intern_id(buckets, *key);
	vector_push(buckets, (struct profile_bucket){ .key = *key });
	buckets->first_count++;
	*vector_slot(&buckets->first_plus_one, key->stack) = buckets->count;
	return buckets->count - 1;
}

uint32_t buckets_find(const struct buckets *buckets, const struct sample_key *key)
{
	uint32_t first = first_of(buckets, key->stack);

	if (first == NO_ID || has_key(buckets, first, key))
		return first;
	return buckets->count > buckets->first_count ? intern_find(buckets, *key) : NO_ID;
}

void buckets_prefetch(const struct buckets *buckets, const struct sample_key *keys, size_t count)
{
	if (buckets->count > 2 * buckets->first_count)
		intern_prefetch(buckets, keys, count);
	for (size_t i = 0; i < count; i++) {
		uint32_t first = first_of(buckets, keys[i].stack);

		if (first != NO_ID)
			__builtin_prefetch(&buckets->items[first]);
	}
}

void buckets_drop_index(struct buckets *buckets)
{
	intern_drop_index(buckets);
	vector_free(&buckets->first_plus_one);
}

void buckets_clear(struct buckets *buckets)
{
	intern_drop_index(buckets);
	buckets->count = buckets->first_count = buckets->first_plus_one.count = 0;
}

void buckets_free(struct buckets *buckets)
{
	buckets_drop_index(buckets);
	free(buckets->items);
	*buckets = (struct buckets){ 0 };
}
