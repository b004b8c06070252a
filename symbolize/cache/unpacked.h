// symbolize/cache/unpacked.h: keeps compressed debug data uncompressed in the binary cache.
// Distributions compress theirs, and inflating it would be most of each report's time.
#pragma once

#include "symbolize/elf_file.h"

// Opens the uncompressed copy of a file, which it first makes in the entry if the cache has room to
// spare. Returns -1 where the file itself has to do.
int cache_unpacked_open(const char *entry, const struct elf_file *file);
