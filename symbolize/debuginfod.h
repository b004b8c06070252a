// symbolize/debuginfod.h: fetches files from the servers in DEBUGINFOD_URLS, if that names any.
#pragma once

#include "base/diagnostics.h"
#include "symbolize/elf_file.h"

enum debuginfod_kind {
	DEBUGINFOD_DEBUG_FILE,
	DEBUGINFOD_BINARY,
};

// NULL unless a file with that build id arrives in time. `name` is for messages.
struct elf_file *debuginfod_fetch(enum debuginfod_kind kind, struct bytes build_id,
				  const char *name, const struct diagnostics *diagnostics);
