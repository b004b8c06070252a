// report/opening_event.h: the event that the page and the terminal browser start with.
#pragma once

#include "profile/view.h"

// Waits and the heap are recorded only on request, so they are what the user came for. Otherwise it
// is the first event that has samples.
uint32_t opening_event(const struct view *view);
