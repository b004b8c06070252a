// stat/system/sources.h: the kernel's interfaces. Each adds to one input of a panel all the gauges
// that it has for it, or says why it has none. The caller drops any that a failure leaves.
#pragma once

#include "stat/system/monitor.h"

MUST_USE struct error *source_event(struct monitor *monitor, size_t input,
				    const struct gauge_source *source);

// In joules. `zone` is package, core or dram.
MUST_USE struct error *source_powercap(struct monitor *monitor, size_t input, const char *zone);
MUST_USE struct error *source_hwmon(struct monitor *monitor, size_t input); // In degrees Celsius.
// In seconds. It also adds a metric for each idle state.
MUST_USE struct error *source_cpuidle(struct monitor *monitor, size_t input);
