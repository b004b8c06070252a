// record/sources/perf/run.h: the sampler that uses perf_event_open.
#pragma once

#include "record/sampler_type.h"

extern const struct sampler_type perf_sampler;
