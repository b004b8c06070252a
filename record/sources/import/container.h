// record/sources/import/container.h: reads the records of a perf.data file in order of time,
// trusting none of its bytes.
//
// A file has a header, a table of events, the records, and then "feature" sections with the host's
// name, build ids and so on. What perf writes to a pipe has a short header and only records, with
// the events and features among them. With -z, records are packed inside other records, which
// together form one zstd stream.
//
// perf writes each CPU's records in batches, so they are out of order. Opening therefore scans all
// of them once and builds an index, sorted by time. Compressed records are unpacked into a
// temporary file, the spool, so that they can be read again in any order. Only the index stays in
// memory. A damaged record ends the scan, and what came before it is kept.
#pragma once

#include <stdio.h>
#include <zstd.h>

#include "record/sources/import/description.h"

struct container_entry {
	uint64_t time, offset;
	uint32_t arrival;
	uint16_t size;
	bool was_compressed; // Then `offset` is in the spool.
};

// The callers in user space of the samples that have this cookie. With `--call-graph fp,defer`, the
// kernel finds them only when the thread returns there.
struct deferred_chain {
	uint64_t key;
	struct container_entry entry;
};

// All zeros to begin with.
struct perf_container {
	struct perf_description description;
	VECTOR(struct container_entry) index;
	INTERN(struct deferred_chain) deferred_chains;
	bool is_finished; // False if perf was killed, or the file is cut or damaged.
	bool has_hardware_trace;
	uint64_t unreadable_records;

	FILE *file, *spool;
	uint64_t size;
	ZSTD_DCtx *decompressor;
	byte_buffer record, chain, unpacked;
	uint64_t spooled;
};

// Whether a file that starts with these bytes is a perf.data, even one that we cannot read.
bool container_has_magic(struct bytes start);

// Reads the description and builds the index. Borrows the descriptor, which must be a regular file.
MUST_USE struct error *container_open(struct perf_container *container, int fd);
void container_deinit(struct perf_container *container);

// Lends the record until the next call.
MUST_USE struct error *container_read(struct perf_container *container,
				      const struct container_entry *entry, struct bytes *out);
// Lends the addresses until its own next call. There are none if that record was lost.
MUST_USE struct error *container_read_chain(struct perf_container *container, uint64_t cookie,
					    struct bytes *out);
