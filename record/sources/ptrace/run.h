// record/sources/ptrace/run.h: the sampler that uses ptrace and CPU-time timers, for users who may
// not call perf_event_open.
#pragma once

#include "record/sampler_type.h"

extern const struct sampler_type ptrace_sampler;

// Why it cannot give what the settings ask for, or NULL if it can.
const char *ptrace_unsupported(const struct record_settings *settings);
