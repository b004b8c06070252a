// machine/check/loops.h: loops whose work in each round is known. They are in assembly, so that no
// compiler can change that.
#pragma once

#include "machine/membench/buffer.h"
#include "machine/membench/chase.h"

enum loop_kind {
	LOOP_PLAIN, // 19 integer instructions and a branch.
	LOOP_RANDOM, // A branch that is taken by chance, and the loop's own.
	LOOP_CACHED, // A load that hits L1, and two more instructions.
	LOOP_UNCACHED, // The same, but it misses every cache and TLB.
	LOOP_DOUBLE, // Eight additions of two doubles, and two more instructions.
	LOOP_PACKED, // The same, each of four pairs of floats.
	LOOP_STREAM, // Reads the next 64 bytes of more memory than the caches hold.
	LOOP_FAULTS, // Touches a new page.
	LOOP_KINDS,
};

#ifdef __x86_64__
#define RANDOM_LOOP_INSTRUCTIONS 13.5
#else
#define RANDOM_LOOP_INSTRUCTIONS 6.5
#endif

// What the loops work on. All zeros to begin with.
struct loop_memory {
	struct membench_buffer small, large;
	struct chain small_chain, large_chain;
};

void loop_memory_free(struct loop_memory *memory);

const char *loop_name(enum loop_kind kind);
// Needed before each run. Gives the number of rounds to run.
MUST_USE struct error *loop_prepare(enum loop_kind kind, struct loop_memory *memory,
				    uint64_t *rounds);
void loop_run(enum loop_kind kind, struct loop_memory *memory, uint64_t rounds);
