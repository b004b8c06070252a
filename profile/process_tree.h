// profile/process_tree.h: who started whom in one run, when each process ran, and the CPU time that
// it took.
#pragma once

#include "profile/profile.h"

struct process_tree_entry {
	const struct trace_process *row;
	uint32_t depth;
	uint32_t rank; // 0 for the largest total. A parent ranks before its children.
	uint64_t own, total; // Nanoseconds; the total includes all descendants.
	uint64_t start, end; // On the samples' clock, from its fork; 0 if not seen.
	bool is_critical; // It is on the chain of processes that decided when the run ended.
};

enum process_timing {
	TIMING_UNKNOWN, // The times are only weights.
	TIMING_SAMPLED,
	TIMING_ESTIMATED, // The run's CPU time, shared out by an event that is not time.
};

struct process_tree {
	VECTOR(struct process_tree_entry) entries; // Parents first, and siblings largest first.
	enum process_timing timing;
};

// Returns an array with a tree for each run. A fork that only led to an exec is part of the program
// that it became.
struct process_tree *process_trees_build(const struct profile *profile);
void process_trees_destroy(const struct profile *profile, struct process_tree *trees);
