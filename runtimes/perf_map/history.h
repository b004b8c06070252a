// runtimes/perf_map/history.h: which generated code was at an address at a given time.
//
// A JIT frees code and reuses its addresses, so every load is kept, with the time at which it
// happened. A jitdump gives that time exactly. A perf map gives none, so all that is known is that
// a line was written between two reads of the file: `earliest` and `latest`.
//
// A search goes through the loads that cover the address, newest first, until one that was
// certainly loaded by the sample's time. If a newer load with another name may also have been there
// by then, the answer is none: a missing name is better than a wrong one.
#pragma once

#include "base/strings.h"

enum {
	MAX_JIT_LOADS = 1 << 20,
	MAX_JIT_CODE_SIZE = 1 << 26,
	MAX_JIT_NAME = 4096
};

struct jit_load {
	uint64_t start, size;
	const char *name;
	uint64_t earliest, latest; // When it was loaded, as nearly as is known.
	uint64_t unwind_offset; // Of its .eh_frame in a jitdump file.
	uint32_t unwind_size;

	uint32_t number; // From 1, in order of loading. The history sets these two.
	uint64_t last_found;
};

struct jit_bucket {
	struct {
		uint64_t level, index;
	} key;
	uint32_t newest; // A link's index, plus one.
};

struct jit_link {
	uint32_t load, older;
};

// All zeros is an empty one.
struct jit_history {
	VECTOR(struct jit_load) loads;
	INTERN(struct jit_bucket) buckets;
	VECTOR(struct jit_link) links;
	unsigned levels_in_use;
	struct strings names;
	size_t name_bytes;
	uint32_t last_number;
	size_t count_after_pruning;

	bool is_full;
	bool was_misled; // Some samples got an older name, because a load was announced late.
};

void jit_history_add(struct jit_history *history, struct jit_load load); // Copies the name.
void jit_history_free(struct jit_history *history);

struct jit_memory {
	bool (*is_executable)(const void *context, const struct jit_load *load); // Any part of it.
	const void *context;
};

// Once it has grown by a quarter, forgets the loads from before that time that no sample can fall
// in: those that others overwrote, and those outside executable memory, such as V8's bytecode.
void jit_history_prune(struct jit_history *history, uint64_t time, struct jit_memory memory);

// Lends the load until the next addition. NULL if there is none, or if it is ambiguous.
const struct jit_load *jit_history_find(struct jit_history *history, uint64_t address,
					uint64_t time);
