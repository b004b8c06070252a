// symbolize/content_hash.h: a file's identity. A build id is not enough: some files have none, a
// stripped copy shares it, and anyone can forge one.
#pragma once

#include "base/bytes.h"

struct content_hash {
	uint8_t bytes[16]; // XXH3-128, big-endian.
};

MUST_USE bool content_hash_of(int fd, struct content_hash *out);

static inline struct bytes content_hash_bytes(const struct content_hash *hash)
{
	return (struct bytes){ hash->bytes, sizeof(hash->bytes) };
}
