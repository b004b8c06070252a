#include "unwind/code_cache.h"

#include <string.h>

enum {
	MAX_BLOCKS = 1024
};

size_t code_cache_read(void *context, uint64_t address, void *out, size_t size)
{
	struct code_cache *cache = context;
	size_t at = address % CODE_BLOCK_SIZE;

	if (size > CODE_BLOCK_SIZE - at)
		return elf_file_read(cache->file, address, out, size);
	if (cache->blocks.count >= MAX_BLOCKS)
		code_cache_clear(cache);
	struct code_block *block = intern_item(&cache->blocks, address - at);

	if (!block->size)
		block->size = elf_file_read(cache->file, block->key, block->bytes, CODE_BLOCK_SIZE);
	// A segment may begin or end in the middle of a block.
	if (at + size > block->size)
		return elf_file_read(cache->file, address, out, size);
	memcpy(out, block->bytes + at, size);
	return size;
}

void code_cache_clear(struct code_cache *cache)
{
	intern_free(&cache->blocks);
}
