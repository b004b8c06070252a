// events/lookup.h: finds what one entry of an event list stands for on this machine.
#pragma once

#include "events/lists.h"
#include "events/vendor.h"

// Caches what is known of the machine, each part from its first use. Starts as all zeros.
struct event_lookup {
	pmu_list pmus;
	listed_event_list listed;
	bool has_pmus, has_listed;
	struct vendor *vendor;
};

void lookup_deinit(struct event_lookup *lookup);

// Fills an empty list with the events of NAME, NAME/TERMS/ or PMU/TERMS/, and lends the modifiers
// that follow. There are several for a glob, and where several PMUs have the event.
// An unknown name is a usage error with the code ENOENT.
MUST_USE struct error *lookup_entry(struct event_lookup *lookup, const char *entry, event_list *out,
				    const char **modifiers);
