// record/sources/import/container.h: finds the records in a perf.data file, trusting none of its
// bytes, and gives them back in order of time. Only an index stays in memory, however large they
// are.
#pragma once

#include <stdio.h>
#include <zstd.h>

#include "record/sources/import/description.h"

struct indexed_record {
	uint64_t time, offset;
	uint32_t arrival;
	uint16_t size;
	bool was_compressed; // So that it is in the spool.
};

// All zeros to begin with.
struct container {
	struct description description;
	VECTOR(struct indexed_record) index;
	bool is_finished; // False if perf was killed, or the file is cut or damaged.
	bool has_hardware_trace;
	uint64_t unreadable_records;

	FILE *file, *spool;
	uint64_t size;
	ZSTD_DCtx *decompressor;
	byte_buffer record, unpacked;
	uint64_t spooled;
};

// Whether a file that starts with these bytes is perf's, even of a kind that cannot be read.
bool container_has_magic(struct bytes start);

// Reads the description and builds the index. Borrows the descriptor, which must be a regular file.
MUST_USE struct error *container_open(struct container *container, int fd);
void container_deinit(struct container *container);

// Lends the record until the next call.
MUST_USE struct error *container_read(struct container *container,
				      const struct indexed_record *entry, struct bytes *out);
