// symbolize/cache/hashes.h: content hashes, remembered so that an unchanged file is read once.
#pragma once

#include "symbolize/content_hash.h"

// Opens the table in the cache's folder. Returns -1 if it cannot.
int cache_hashes_open(int folder_fd);
// Like content_hash_of. `table_fd` may be -1.
MUST_USE bool cache_hashes_get(int table_fd, int fd, struct content_hash *out);
