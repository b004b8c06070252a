// record/census.h: describes, from /proc, processes that were running before the recording began.
#pragma once

#include "events/target.h"
#include "record/observation.h"

struct census {
	void (*observe)(void *context, const struct observation *observed);
	void *context;
	uint64_t time; // Of every observation.
	bool keeps_arguments;
};

// Every process on the machine, unless the target has tasks.
void census_of_target(const struct census *census, const struct target *target);
// The executable mappings of a process, as one of its threads sees them. False if it has none.
bool census_of_mappings(const struct census *census, uint32_t pid, uint32_t tid);
