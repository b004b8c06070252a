// record/sources/ptrace/slowdown.h: warns when the stops that are not samples, which no rate limit
// can spare the program, take much of its time.
#pragma once

#include "record/sources/ptrace/tracees.h"

enum stop_cause {
	CAUSE_NEW_TASK,
	CAUSE_SIGNAL,
	CAUSE_SAMPLE, // Not counted.
};

// All zeros to begin with.
struct slowdown {
	uint64_t window_start, run_delay; // The second is the tracer's, at that time.
	uint64_t cost, stops[CAUSE_SAMPLE];
};

// A stop was served from `start` until now.
void slowdown_count(struct slowdown *slowdown, enum stop_cause cause, uint64_t start,
		    struct tracees *tracees);
