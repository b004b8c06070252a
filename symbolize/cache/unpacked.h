// symbolize/cache/unpacked.h: keeps compressed debug data uncompressed in the binary cache.
// Distributions compress theirs, and inflating it would be most of each report's time.
#pragma once

#include "symbolize/elf_file.h"

// Opens the uncompressed copy of a file, first making it in the cache entry if there is free room.
// Returns -1 if the caller should read the original.
int cache_unpacked_open(const char *entry, const struct elf_file *file);
