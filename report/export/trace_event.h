// report/export/trace_event.h: processes and waits on a timeline, in the Trace Event format, which
// Perfetto opens.
#pragma once

#include "report/export/export.h"

// The profile must have been loaded with `keep_waits`.
void export_trace_events(const struct view *view, const struct export_options *options, FILE *out);
