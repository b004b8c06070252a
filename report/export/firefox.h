// report/export/firefox.h: a timeline per thread, in the Firefox Profiler's Gecko format.
#pragma once

#include "report/export/export.h"

// Writes the first of the view's events. The profile must have been loaded with `keep_samples`.
void export_firefox(const struct view *view, const struct export_options *options, FILE *out);
