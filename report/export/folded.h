// report/export/folded.h: stacks as flame graph tools read them: COMM;ROOT;...;LEAF WEIGHT
#pragma once

#include "report/export/export.h"

// Writes the first of the view's events.
void export_folded(const struct view *view, const struct export_options *options, FILE *out);
