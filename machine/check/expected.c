// What the architecture fixes, such as a number of instructions, is held to 3%. What depends on the
// core has a range that any core meets, and that an event with another meaning is unlikely to.
#include "machine/check/expected.h"

#define EXACTLY(value) 0.97 * (value), 1.03 * (value)
// The uncached loop has a load in every three instructions. Its page walks may miss too.
#define MISSES_PER_1000 200, 1100

const struct expectation expectations[] = {
	{ NULL, LOOP_FAULTS, "page-faults", EXACTLY(1) },
	{ NULL, LOOP_PLAIN, "instructions", EXACTLY(20) },
	{ NULL, LOOP_PLAIN, "cycles", 10, 100 }, // Its 18 additions wait for each other.
	{ NULL, LOOP_PLAIN, "branches", EXACTLY(1) },
	{ NULL, LOOP_PLAIN, "branch-misses", 0, 0.01 },
	{ NULL, LOOP_RANDOM, "instructions", EXACTLY(RANDOM_LOOP_INSTRUCTIONS) },
	{ NULL, LOOP_RANDOM, "branch-misses", 0.4, 0.65 },
	{ NULL, LOOP_CACHED, "instructions", EXACTLY(3) },
	{ NULL, LOOP_CACHED, "L1-dcache-loads", 0.9, 1.3 },
	{ NULL, LOOP_CACHED, "L1-dcache-load-misses", 0, 0.05 },
	{ NULL, LOOP_UNCACHED, "L1-dcache-load-misses", 0.8, 4 },
	{ NULL, LOOP_UNCACHED, "cache-misses", 0.5, 4 },
	{ NULL, LOOP_DOUBLE, "instructions", EXACTLY(10) },
	{ NULL, LOOP_PACKED, "instructions", EXACTLY(10) },

	{ "ipc", LOOP_PLAIN, "ipc", 0.2, 2 },

	{ "branch", LOOP_PLAIN, "branch_share", EXACTLY(5) },
	{ "branch", LOOP_PLAIN, "branch_miss_ratio", 0, 1 },
	{ "branch", LOOP_RANDOM, "branch_miss_ratio", 20, 32 },

	{ "cache", LOOP_CACHED, "l1_miss_ratio", 0, 5 },
	{ "cache", LOOP_UNCACHED, "l1_mpki", MISSES_PER_1000 },
	{ "cache", LOOP_UNCACHED, "l1_miss_ratio", 30, 330 },
	{ "cache", LOOP_UNCACHED, "l2_mpki", MISSES_PER_1000 },
	{ "cache", LOOP_UNCACHED, "l2_miss_ratio", 25, 100 },
	{ "cache", LOOP_UNCACHED, "llc_mpki", 150, 1100 },
	{ "cache", LOOP_UNCACHED, "outer_mpki", 150, 1400 },

	{ "tlb", LOOP_CACHED, "load_walk_rate", 0, 5 },
	{ "tlb", LOOP_CACHED, "walk_rate", 0, 5 },
	{ "tlb", LOOP_UNCACHED, "load_walk_rate", 200, 450 },
	{ "tlb", LOOP_UNCACHED, "walk_rate", 150, 450 },
	{ "tlb", LOOP_UNCACHED, "tlb_mpki", 200, 700 },

	{ "flops", LOOP_DOUBLE, "dp_per_instruction", EXACTLY(0.8) },
	{ "flops", LOOP_DOUBLE, "sp_per_instruction", 0, 0.01 },
	{ "flops", LOOP_DOUBLE, "flops_per_instruction", EXACTLY(0.8) },
	{ "flops", LOOP_PACKED, "sp_per_instruction", EXACTLY(3.2) },
	{ "flops", LOOP_PACKED, "dp_per_instruction", 0, 0.01 },
	{ "flops", LOOP_PACKED, "flops_per_instruction", EXACTLY(3.2) },

	{ "topdown", LOOP_PLAIN, "speculation", 0, 15 },
	{ "topdown", LOOP_RANDOM, "speculation", 20, 100 },
	{ "topdown", LOOP_UNCACHED, "retiring", 0, 10 },
	// A sibling thread may take half the slots.
	{ "topdown", LOOP_UNCACHED, "backend", 45, 101 },
	{ "topdown", LOOP_UNCACHED, "memory_bound", 35, 101 },

	// In GB for each cache line read. Other programs raise it, and cache hits lower it.
	{ "mem", LOOP_STREAM, "volume", 40e-9, 110e-9 },
	{ 0 },
};
