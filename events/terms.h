// events/terms.h: what stands between the slashes of `cpu/event=0x3c,period=1000/`.
#pragma once

#include "events/pmu.h"

// With a PMU, for which pmu_adopt must have been called, a term may be one of its fields or
// aliases. Without one, there are only name, period and freq.
MUST_USE struct error *terms_apply(const char *text, const struct pmu *pmu, struct event *event);
