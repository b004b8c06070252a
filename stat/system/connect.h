// stat/system/connect.h: finds a source for each gauge of a group, and says what is missing.
#pragma once

#include "metrics/event_listing.h"
#include "stat/system/resctrl.h"

// Fails only if no metric can be had. What else is missing goes to the panel's gaps.
MUST_USE struct error *monitor_connect(struct monitor *monitor, struct resctrl *resctrl);

// Settles the undecided groups, by connecting each for the whole machine.
void system_check_groups(struct event_listing *listing);
