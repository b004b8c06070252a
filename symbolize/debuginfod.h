// symbolize/debuginfod.h: fetches files from the servers in DEBUGINFOD_URLS, if that names any.
#pragma once

#include "base/diagnostics.h"
#include "symbolize/elf_file.h"

enum debuginfod_kind {
	DEBUGINFOD_DEBUG_FILE,
	DEBUGINFOD_BINARY,
};

// What the fetches of one command share. All zeros at first.
struct debuginfod_state {
	bool has_stalled; // From then on, only files that were fetched before are found.
};

// NULL unless a file with that build id arrives in time. `name` is for messages. `state` may be
// NULL.
struct elf_file *debuginfod_fetch(enum debuginfod_kind kind, struct bytes build_id,
				  const char *name, struct debuginfod_state *state,
				  const struct diagnostics *diagnostics);
