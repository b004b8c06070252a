// machine/membench/chase.h: latency, from loads that each give the address of the next.
#pragma once

#include "base/guard.h"

struct chain {
	void *at; // The next walk resumes here, to avoid the lines that the last one cached.
};

// Links all the lines into one cycle, in an order that no prefetcher can guess.
struct chain chain_link(char *memory, size_t size, size_t line_size);
// Nanoseconds for a load: the median of short walks, which leaves out the interrupted ones.
double chain_time(struct chain *chain, uint64_t duration);
