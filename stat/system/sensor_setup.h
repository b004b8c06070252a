// stat/system/sensor_setup.h: one function for each kernel interface that a gauge can name. Each
// adds to one input of a monitor all the sensors that the interface has for it, or says why there
// are none. After a failure, the caller drops any that were added.
#pragma once

#include "stat/system/monitor.h"

MUST_USE struct error *sensors_from_event(struct monitor *monitor, size_t input,
					  const struct gauge_source *source);

// In joules. `zone` is package, core or dram.
MUST_USE struct error *sensors_from_powercap(struct monitor *monitor, size_t input,
					     const char *zone);
// In degrees Celsius.
MUST_USE struct error *sensors_from_hwmon(struct monitor *monitor, size_t input);
// In seconds. It also adds a metric for each idle state.
MUST_USE struct error *sensors_from_cpuidle(struct monitor *monitor, size_t input);
