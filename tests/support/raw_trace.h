// tests/support/raw_trace.h: traces as bytes, for the tests of the format itself.
#pragma once

#include "format/reader.h"
#include "tests/support/harness.h"

// Stands for a chunk's contents, so that two readings can be compared.
struct chunk_summary {
	uint32_t table, first_id, count;
	uint64_t digest;
	uint64_t end; // The offset after the chunk.
	bool starts_segment;
};

struct reading {
	struct error *err;
	VECTOR(struct chunk_summary) chunks; // Freed when the test ends.
	struct trace_damage damage;
};

// Folds every field of a row into a running digest.
uint64_t digest_row(uint64_t digest, enum trace_table table, const void *row);

struct reading read_trace_fd(int fd);
struct reading read_trace_bytes(struct bytes bytes);
int fd_holding(struct bytes bytes);

bool has_damage(const struct reading *reading);
void assert_undamaged(const struct reading *reading);
