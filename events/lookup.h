// events/lookup.h: finds what one entry of an event list stands for on this machine.
#pragma once

#include "events/pmu.h"
#include "events/vendor.h"

// What has been learnt of the machine, each part at its first use. Starts as all zeros.
struct lookup {
	pmu_list pmus;
	bool has_pmus;
	struct vendor *vendor;
};

void lookup_deinit(struct lookup *lookup);

// Fills an empty list with the events of NAME, NAME/TERMS/ or PMU/TERMS/, and lends the modifiers
// that follow. There are several for a glob, and where several PMUs have the event.
// An unknown name is a usage error with the code ENOENT.
MUST_USE struct error *lookup_entry(struct lookup *lookup, const char *entry, event_list *out,
				    const char **modifiers);
