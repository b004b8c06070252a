// stat/regions_run.h: `stat -m`. Only the markers count, so they have the counters to themselves.
#pragma once

#include "base/diagnostics.h"
#include "stat/settings.h"

MUST_USE struct error *regions_check(const struct stat_settings *settings);
// As stat_run, for settings that have passed that check.
MUST_USE struct error *regions_run(const struct stat_settings *settings,
				   const struct diagnostics *diagnostics, int *status);
