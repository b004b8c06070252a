// report/table/summary.h: the lines about the recording that stand above a table for people.
#pragma once

#include "base/output.h"
#include "profile/view.h"

void summary_print_runs(const struct profile *profile, const struct output *output);
void summary_print_event(const struct view *view, uint32_t event, const struct output *output);
