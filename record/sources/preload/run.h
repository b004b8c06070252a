// record/sources/preload/run.h: the sampler for users who may not call perf_event_open, which they
// know as `--sampler ptrace`. It samples a command with the preloaded library wherever it can, and
// leaves to the tracer the programs that cannot take it, and processes that are already running.
#pragma once

#include "record/sampler_type.h"

extern const struct sampler_type ptrace_sampler;

// Why it cannot give what the settings ask for, or NULL if it can.
const char *ptrace_unsupported(const struct record_settings *settings);
