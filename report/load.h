// report/load.h: reads a trace into a profile. A sample that rests on anything missing is counted
// as unusable, never guessed at.
#pragma once

#include "report/profile.h"
#include "report/ranges.h"

// Which samples to sum. All zeros takes every one.
struct selection {
	bool by_time;
	uint64_t from, until; // Nanoseconds since the start of the sample's run.
	range_list cpus;
	bool keep_samples; // Also fill profile->samples.
};

// Adds to what the profile holds. Borrows the descriptor; `name` is for messages.
MUST_USE struct error *profile_load(struct profile *profile, int fd, const char *name,
				    const struct selection *selection);
