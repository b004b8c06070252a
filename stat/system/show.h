// stat/system/show.h: a monitor's last interval, as tables, separated fields or JSON.
#pragma once

#include "stat/system/monitor.h"

// `time` is the interval's end, since counting began.
void monitor_show(const struct monitor *monitor, uint64_t time, const struct layout *layout);
void monitor_show_field_names(const struct layout *layout);
