// stat/system/run.h: `stat` with system-wide groups.
#pragma once

#include "base/diagnostics.h"
#include "stat/settings.h"

bool system_is_asked_for(const struct stat_settings *settings);
MUST_USE struct error *system_check(const struct stat_settings *settings);
// As stat_run, for settings that have passed that check.
MUST_USE struct error *system_run(const struct stat_settings *settings,
				  const struct diagnostics *diagnostics, int *status);
