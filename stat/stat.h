// stat/stat.h: counts events over one run or several, and prints them.
#pragma once

#include "base/diagnostics.h"
#include "stat/settings.h"

// The target must have passed target_check.
// *status is what hwprof passes on, and is also set if the command could not start.
MUST_USE struct error *stat_run(const struct stat_settings *settings,
				const struct diagnostics *diagnostics, int *status);
