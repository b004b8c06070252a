// report/html/profile_page.h: a profile as one HTML file that needs nothing else.
#pragma once

#include "report/export/export.h"

// Writes all of the view's events. The profile must have been loaded with `keep_samples`.
void export_html(const struct view *view, const struct export_options *options, FILE *out);
