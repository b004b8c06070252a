#include "base/strings.h"

#include <string.h>
#include <xxhash.h>

uint32_t strings_add(struct strings *pool, const char *text)
{
	return strings_add_bytes(pool, (struct bytes){ (const uint8_t *)text, strlen(text) });
}

uint32_t strings_add_bytes(struct strings *pool, struct bytes bytes)
{
	if (!bytes.size)
		return 0;
	XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.size);
	uint32_t index = intern_id(&pool->table, { hash.low64, hash.high64 });
	struct pooled_string *string = &pool->table.items[index];

	if (!string->text) {
		string->text = mem_copy(bytes.data, bytes.size);
		string->size = bytes.size;
	}
	return index + 1;
}

const char *strings_text(const struct strings *pool, uint32_t id)
{
	return id ? pool->table.items[id - 1].text : "";
}

struct bytes strings_bytes(const struct strings *pool, uint32_t id)
{
	return (struct bytes){ (const uint8_t *)strings_text(pool, id),
			       id ? pool->table.items[id - 1].size : 0 };
}

void strings_free(struct strings *pool)
{
	vector_each (string, &pool->table)
		free(string->text);
	intern_free(&pool->table);
}
