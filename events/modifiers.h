// events/modifiers.h: the letters after an event or a group, as in cycles:upp.
#pragma once

#include "events/event.h"

bool modifiers_are_known(const char *letters); // False for none.
// `own` are the event's letters, and `shared` its group's. They add up.
MUST_USE struct error *modifiers_apply(const char *own, const char *shared, struct event *event);
