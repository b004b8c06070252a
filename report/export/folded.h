// report/export/folded.h: stacks as the lines that flame graph tools read: COMM;ROOT;...;LEAF
// WEIGHT
#pragma once

#include <stdio.h>

#include "report/view.h"

struct export_options {
	bool weigh_by_samples; // Rather than by period.
};

// Writes the first of the view's events.
void export_folded(const struct view *view, const struct export_options *options, FILE *out);
