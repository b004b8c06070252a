// machine/membench/membench.h: measures the bandwidth and latency of memory.
#pragma once

#include "base/diagnostics.h"
#include "base/output.h"
#include "machine/membench/plan.h"

// If a part fails, those before it are still printed.
MUST_USE struct error *membench_run(const struct membench_settings *settings,
				    const struct diagnostics *diagnostics,
				    const struct output *output);
