// report/export/pprof.h: a profile as pprof reads it: profile.proto, compressed with gzip.
#pragma once

#include "report/export/export.h"

// Writes all of the view's events.
void export_pprof(const struct view *view, const struct export_options *options, FILE *out);
