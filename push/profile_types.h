// push/profile_types.h: which of Pyroscope's profile types a trace's events become.
//
// The server names a type NAME:SAMPLE_TYPE:UNIT:PERIOD_TYPE:UNIT, and guesses NAME from the sample
// types, once for a whole request. So CPU time, wall time and memory cannot share one.
#pragma once

#include "profile/profile.h"

enum {
	MAX_VALUES = 3
};

struct value_type {
	const char *name, *unit;
};

struct value_source {
	uint32_t event;
	unsigned value; // The index of the one that it adds to.
	uint64_t sample_time; // What each sample stands for; or 0 to take its period.
};

struct profile_type {
	struct value_type period_type;
	uint64_t period;
	struct value_type values[MAX_VALUES];
	unsigned value_count;
	struct value_source sources[MAX_VALUES];
	unsigned source_count;
	bool has_waits;
};

typedef VECTOR(struct profile_type) profile_type_list;

// Adds names to the profile's strings.
profile_type_list profile_types_of(struct profile *profile);
uint64_t profile_frequency(const struct profile *profile); // Of its first event, or 0.
