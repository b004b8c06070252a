// report/export/script.h: every sample as text, in the default layout of `perf script`.
#pragma once

#include "report/export/export.h"

// The profile must have been loaded with `keep_samples`.
void export_script(const struct view *view, FILE *out);
