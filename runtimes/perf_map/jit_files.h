// runtimes/perf_map/jit_files.h: finds the files in which one process names its generated code,
// decides whether to trust them, and keeps up with them as they grow.
//
// A file must be regular, not a symlink, owned by the process's user or by root, and no older than
// the process. It is sought under the process's own root, by the pid in its own namespace.
#pragma once

#include <sys/types.h>

#include "base/diagnostics.h"
#include "runtimes/perf_map/files.h"

struct jit_files {
	struct jit_file map, dump;
	const struct diagnostics *diagnostics;
	uint32_t pid, own_pid;
	uid_t owner;
	int tmp; // The process's /tmp, held open because some JITs write their map only at exit.
	uint64_t process_start, last_read_at;
	bool has_warned;
};

// Call it as early as possible, while the process lives. For an imported recording `is_live` is
// false, because the pid may belong to another process by now.
void jit_files_init(struct jit_files *files, uint32_t pid, bool is_live, uint64_t process_start,
		    const struct diagnostics *diagnostics);
void jit_files_deinit(struct jit_files *files);

// A JIT announces its dump by mapping it.
bool is_jit_dump(const char *path);
void jit_files_open_dump(struct jit_files *files, const char *path, uint64_t inode);

// Makes sure that all that was written by that time has been read.
void jit_files_catch_up(struct jit_files *files, uint64_t time);
// Warns if the names may be incomplete or wrong.
void jit_files_warn(const struct jit_files *files);
