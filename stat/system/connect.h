// stat/system/connect.h: sets up the sensors for each gauge of a group, and says what is missing.
#pragma once

#include "metrics/event_listing.h"
#include "stat/system/resctrl.h"

// Fails only if no metric can be computed. Anything else that is missing goes to `monitor->gaps`.
MUST_USE struct error *monitor_connect(struct monitor *monitor, struct resctrl *resctrl);

// Decides which system-wide groups are available, by connecting each for the whole machine.
void system_check_groups(struct event_listing *listing);
