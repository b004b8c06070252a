// record/sources/perf/dedup.h: keeps a thread from being counted twice.
//
// A thread that starts while hwprof attaches may have inherited its creator's events, or some of
// them, or none, and nothing tells which. So it gets its own as well, and for each CPU and event
// only the samples of one of them are kept.
#pragma once

#include "base/intern.h"
#include "record/observation.h"

struct sample_stream {
	struct {
		uint32_t tid, cpu, event;
	} key;
	uint32_t rejected_in_a_row;
	uint64_t id;
};

// All zeros to begin with.
struct dedup {
	INTERN(struct sample_stream) streams;
};

// `id` is that of the event that took the sample.
bool dedup_admits(struct dedup *dedup, const struct observation *observed, uint64_t id);
void dedup_deinit(struct dedup *dedup);
