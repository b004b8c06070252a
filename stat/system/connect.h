// stat/system/connect.h: finds a source for each gauge of a group, and says what is missing.
#pragma once

#include "metrics/inventory.h"
#include "stat/system/resctrl.h"

// Fails only if no metric can be had. What else is missing goes to the panel's gaps.
MUST_USE struct error *panel_connect(struct panel *panel, struct resctrl *resctrl);

// Settles the undecided groups, by connecting each for the whole machine.
void system_judge_groups(struct inventory *inventory);
