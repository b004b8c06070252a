// unwind/code_cache.h: reads a file's instructions a block at a time. Samples fall close together,
// and a system call for the few bytes around each would cost more than unwinding it.
#pragma once

#include "base/intern.h"
#include "symbolize/elf_file.h"

enum {
	CODE_BLOCK_SIZE = 512
};

struct code_block {
	uint64_t key; // Its ELF address.
	size_t size;
	uint8_t bytes[CODE_BLOCK_SIZE];
};

// The owner sets the file. The rest starts as zero.
struct code_cache {
	const struct elf_file *file;
	INTERN(struct code_block) blocks;
};

// As elf_file_read. It is a memory_reader, whose `context` is the cache.
size_t code_cache_read(void *context, uint64_t address, void *out, size_t size);
void code_cache_clear(struct code_cache *cache);
