// runtimes/perf_map/files.h: reads what a JIT has appended to its perf map or jitdump file since
// the last read. The files come from the profiled program, so none of their bytes are trusted.
#pragma once

#include "runtimes/perf_map/history.h"

#define MAX_JIT_FILE_SIZE (UINT64_C(1) << 32)

// Set `fd`, and leave the rest zero.
struct jit_file {
	int fd;
	struct jit_history history;

	uint64_t offset; // Of the first byte not yet parsed.
	byte_buffer window;
	byte_buffer last_read; // The end of a map's last line, to notice when it is written anew.
	bool has_own_clock, is_broken;
	uint64_t unwind_offset; // For a dump's next load.
	uint32_t unwind_size;
};

// What has been added was written between these times.
struct jit_interval {
	uint64_t earliest, latest;
};

// Lines of "START SIZE NAME", in hex.
void jit_file_read_map(struct jit_file *file, struct jit_interval written);
void jit_file_read_dump(struct jit_file *file, struct jit_interval written);
void jit_file_deinit(struct jit_file *file);
