// events/lists.h: events from the JSON lists of perf, Intel or Arm, in a folder that the user
// names. With them, a CPU that is newer than libpfm4 needs no new hwprof.
#pragma once

#include "events/pmu.h"

#define EVENT_LISTS_VARIABLE "HWPROF_EVENT_LISTS"

struct listed_event {
	char *name, *description;
	char *pmu; // NULL for any core PMU.
	char *terms; // NULL if it needs a register that the kernel has no field for.
};

typedef VECTOR(struct listed_event) listed_event_list;

// Gives none if no folder is named.
MUST_USE struct error *event_lists_load(listed_event_list *out);
void listed_events_free(listed_event_list *events);

bool listed_event_is_on(const struct listed_event *event, const struct pmu *pmu);
