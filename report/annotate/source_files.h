// report/annotate/source_files.h: the text of source lines, from files that are as they were when
// the code was built. Any other file is withheld, with one note.
#pragma once

#include "base/diagnostics.h"
#include "report/annotate/checksums.h"

enum {
	MAX_SOURCE_TEXT = 1000 // Bytes that are shown of a line.
};

struct source_file {
	uint32_t key; // Its path.
	byte_buffer text; // With a NUL for each line's end.
	VECTOR(uint32_t) line_starts;
};

// Set what comes before `files`, and leave the rest zero.
struct source_files {
	struct strings *strings;
	const char *symfs; // Or NULL.
	const struct diagnostics *diagnostics;
	bool is_script; // So `built_at` is when its process started.
	uint64_t recorded_at, built_at; // Nanoseconds since 1970.
	checksum_table checksums;

	INTERN(struct source_file) files;
	size_t bytes_read;
};

void source_files_deinit(struct source_files *files);
// Lends a line, numbered from 1, or gives NULL.
const char *source_files_line(struct source_files *files, uint32_t path, uint32_t line);
