// events/breakpoint.h: events that count the accesses to an address, as in mem:0x4040/8:w.
#pragma once

#include "events/event.h"

#define BREAKPOINT_PREFIX "mem:"

// Of the "mem:ADDRESS" and "/LENGTH" that the text starts with; 0 if it is no breakpoint.
size_t breakpoint_address_length(const char *text);
// Adds the entry's event, and lends the modifiers that follow it.
MUST_USE struct error *breakpoint_add(const char *entry, event_list *out, const char **modifiers);
