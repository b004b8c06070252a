// report/table/heap_chart.h: the size of the heap over time, beside the resident size.
#pragma once

#include "base/printer.h"
#include "profile/profile.h"

// Draws the first run's for people, and gives JSON the figures of all. Nothing if there is no heap.
void heap_chart_draw(const struct profile *profile, const struct output *output);
void heap_chart_write(const struct profile *profile, struct printer *printer);
