// format/scanner.h: finds the intact chunks in a stream of bytes, and accounts for the rest.
#pragma once

#include "base/error.h"
#include "format/framing.h"
#include "format/rows.h"

struct trace_damage {
	uint64_t bytes; // That belong to no usable chunk, a cut end aside.
	uint64_t first_offset; // Of the first such byte.
	uint64_t chunks; // Damaged or missing.
	uint64_t rows[TRACE_TABLE_LIMIT]; // Lost from chunks whose headers survived.
	bool cut; // The input ends within a chunk.
};

struct seen_chunk {
	uint32_t sequence, checksum;
};

// All zeros to begin with.
struct scanner {
	int fd;
	uint64_t bytes_left; // After so many more, the input counts as ended.
	struct file_header version;
	struct trace_damage damage;
	uint64_t offset; // In the input, of the first byte not yet consumed.
	uint32_t traces; // Begun so far: traces may be concatenated.

	byte_buffer window;
	size_t consumed; // Of the window.
	bool at_end;
	VECTOR(struct seen_chunk) seen; // In this trace, by rising sequence number.
	uint64_t damage_end; // The offset after the latest damaged byte.
	uint64_t hashed_in_vain; // Bytes of bad payloads.
};

// Reads the file header. Fails, saying what the input is instead, unless it is a trace.
MUST_USE struct error *scanner_start(struct scanner *scanner, int fd, uint64_t size_limit);
void scanner_deinit(struct scanner *scanner);

// Lends the payload until the next call. At the end of the input, payload->data is NULL.
MUST_USE struct error *scanner_next(struct scanner *scanner, struct chunk_header *header,
				    struct bytes *payload);
// Counts the chunk just returned as damaged after all.
void scanner_reject(struct scanner *scanner, const struct chunk_header *header);
