// report/export/svg.h: a flame graph as a picture, with no script, for a README or a ticket.
#pragma once

#include "report/export/export.h"

// Draws the first of the view's events.
void export_svg(const struct view *view, const struct export_options *options, FILE *out);
