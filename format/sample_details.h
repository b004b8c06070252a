// format/sample_details.h: what a sample's `branches` and `access` columns hold. Few traces have
// either, so each is one column of bytes, which the others need not decode.
#pragma once

#include "base/cursor.h"

enum trace_branch_flag {
	BRANCH_MISPREDICTED = 1 << 0,
	BRANCH_PREDICTED = 1 << 1, // With neither, the CPU did not say.
};

// A branch that was taken.
struct trace_branch {
	uint32_t from; // A stack of one frame.
	uint32_t to; // A location.
	uint32_t flags;
	uint32_t cycles; // Since the branch before it, or 0.
};

void trace_branch_append(byte_buffer *branches, struct trace_branch branch);
// The latest comes first. False after the last whole one.
bool trace_branch_next(struct cursor *branches, struct trace_branch *out);

// The memory that a sampled instruction used. What is not known is 0 or "".
struct trace_access {
	uint64_t address;
	uint64_t source; // Linux's union perf_mem_data_src.
	uint32_t latency;
	const char *mapping; // A path, or a name in brackets.
	const char *variable; // As in the symbol table.
};

void trace_access_append(byte_buffer *column, const struct trace_access *access);
struct trace_access trace_access_read(struct bytes column); // It borrows the texts.
