// record/sources/ptrace/run.h: one run of a recording, sampled through ptrace and CPU timers.
#pragma once

#include "record/recording.h"

// Why ptrace cannot give what the settings ask for, or NULL if it can.
const char *ptrace_reason(const struct record_settings *settings);
// Describes the events, in place of any that the plan has.
void ptrace_plan(const struct record_settings *settings, struct plan *plan);

MUST_USE struct error *ptrace_run(struct recording *recording);
