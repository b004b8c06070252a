// symbolize/dwarf/companions.h: the other files that a file's DWARF needs, for the binary cache.
#pragma once

#include "symbolize/debug_file.h"

// `name` is what a report will look for in the cache entry.
typedef struct error *companion_visitor(void *context, int fd, const char *name);

// Visits its dwz supplement, or its .dwo files and .dwp package, until a visit fails. `file` is
// a copy of `original`.
MUST_USE struct error *companions_each(struct elf_file *file, const struct elf_file *original,
				       const struct debug_search *search, companion_visitor *visit,
				       void *context);
