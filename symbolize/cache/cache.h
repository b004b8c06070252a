// symbolize/cache/cache.h: the binary cache, which keeps a copy of each sampled binary so that a
// report still has its source lines after the next build.
//
// A trace stores each binary's content hash, and the cache has an entry, a folder, for each hash
// (folder.h). To add one, the recorder locks the entry, evicts the least recently used others if it
// needs room, copies the file under a temporary name, checks that it did not change meanwhile, and
// renames it. The linked debug file and the files that its DWARF needs follow in the same way. An
// entry that another recorder has locked is skipped.
//
// A failure gives one note, and never ends the recording. One thread at a time.
#pragma once

#include "symbolize/binary.h"
#include "symbolize/content_hash.h"

struct cache;

// Touches no file until it is used.
struct cache *cache_create(const struct diagnostics *diagnostics);
void cache_destroy(struct cache *cache);

// Like content_hash_of, but does not read a file that it has seen before.
MUST_USE bool cache_hash_of(struct cache *cache, int fd, struct content_hash *out);
// Opens the kept copy of a binary, which nobody writes to. Returns -1 if there is none.
int cache_open_copy(const struct cache *cache, const struct content_hash *hash);
// Keeps the binary with its linked debug file and the files that its DWARF needs.
void cache_keep(struct cache *cache, const struct binary *binary, const struct content_hash *hash,
		const struct debug_search *search);
