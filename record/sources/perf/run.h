// record/sources/perf/run.h: one run of a recording, sampled through perf_event.
#pragma once

#include "record/recording.h"

MUST_USE struct error *perf_run(struct recording *recording);
