// machine/membench/chart.h: draws latency against working set, both on logarithmic scales.
#pragma once

#include "base/output.h"
#include "machine/membench/latency.h"

void chart_draw(const struct latency_curve *curve, const struct output *output);
