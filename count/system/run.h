// count/system/run.h: `stat` with system-wide groups.
#pragma once

#include "base/notes.h"
#include "count/settings.h"

bool system_is_asked_for(const struct stat_settings *settings);
// As stat_run.
MUST_USE struct error *system_run(const struct stat_settings *settings, const struct notes *notes,
				  int *status);
