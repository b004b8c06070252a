// symbolize/cache/cache.h: keeps each sampled binary, so that its lines survive the next build.
// Whatever goes wrong costs one note. One thread at a time.
#pragma once

#include "symbolize/binary.h"
#include "symbolize/content_hash.h"

struct cache;

struct cache *
cache_create(const struct diagnostics *diagnostics); // Touches no file until it is used.
void cache_destroy(struct cache *cache);

// Like content_hash_of, but does not read a file that it has seen before.
MUST_USE bool cache_hash_of(struct cache *cache, int fd, struct content_hash *out);
// Keeps the binary with its linked debug file and its .dwo files.
void cache_keep(struct cache *cache, const struct binary *binary, const struct content_hash *hash,
		const struct debug_search *search);
