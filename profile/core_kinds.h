// profile/core_kinds.h: a hybrid CPU has an event for each kind of core, as cpu_core/cycles/ and
// cpu_atom/cycles/. A profile takes them as one, `cycles`, so that no view shows a part of the run.
#pragma once

#include "base/memory.h"

// Both are NULL unless the name is that of an event on one kind of core.
struct core_event {
	char *kind; // Its PMU.
	char *common_name; // NULL too if it is given by numbers, whose meaning differs by kind.
};

struct core_event core_event_of(const char *name);
void core_event_deinit(struct core_event *event);
