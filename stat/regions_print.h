// stat/regions_print.h: what `stat -m` prints.
#pragma once

#include "stat/regions.h"

void regions_print(const struct regions *regions, const struct stat_settings *settings);
// Why counts are missing or estimated.
void regions_explain(const struct regions *regions, const struct diagnostics *diagnostics);
