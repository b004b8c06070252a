// machine/check/expected.h: what events and metrics must give on the known loops.
#pragma once

#include "machine/check/loops.h"

struct expectation {
	const char *group; // NULL for an event, whose count is for each round.
	enum loop_kind loop;
	const char *name; // A metric that this CPU's group lacks is passed over.
	double low, high;
};

// Those of one group follow each other, and within it those of one loop. The last has no name.
extern const struct expectation expectations[];
