// format/framing.h: the file header and the chunk header, and the limits that they carry.
#pragma once

#include "base/bytes.h"

#define TRACE_MAGIC "\x89HWPROF\n"
#define CHUNK_MARKER "\xf5HWc"

enum {
	TRACE_MAJOR_VERSION = 1,
	TRACE_MINOR_VERSION = 1,

	TRACE_MAGIC_SIZE = 8,
	FILE_HEADER_SIZE = 16,
	CHUNK_MARKER_SIZE = 4,
	CHUNK_HEADER_SIZE = 36,

	CHUNK_MAX_ROWS = 1 << 16,
	CHUNK_MAX_SIZE = 1 << 24, // Both stored and decompressed.
	// These two keep a reader's time and memory in proportion to the file.
	CHUNK_MAX_ROWS_PER_BYTE = 8,
	CHUNK_MAX_EXPANSION = 128,
};

enum chunk_flag {
	CHUNK_REQUIRED = 1 << 0, // A reader that does not know the type must refuse the file.
	CHUNK_MUST_KNOW_FLAGS = 0xff00, // So must one that does not know a flag among these.
};

struct file_header {
	uint16_t major, minor;
};

struct chunk_header {
	uint16_t type, flags;
	uint32_t sequence, segment;
	uint32_t first_id, rows;
	uint32_t size, checksum; // Of the payload as stored.
};

uint32_t framing_checksum(struct bytes bytes);

void file_header_encode(const struct file_header *header, byte_buffer *out);
void chunk_header_encode(const struct chunk_header *header, byte_buffer *out);

// False unless the bytes start with such a header, whole and with the right checksum.
bool file_header_decode(struct bytes bytes, struct file_header *out);
bool chunk_header_decode(struct bytes bytes, struct chunk_header *out);
