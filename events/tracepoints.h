// events/tracepoints.h: the kernel's tracepoints, as tracefs describes them.
#pragma once

#include "events/event.h"
#include "os/sysfs.h"

// Appends the names that match SYSTEM:EVENT, where either part may be a glob.
MUST_USE struct error *tracepoints_match(const char *pattern, name_list *out);
// Sets the type, config and field_format of an event that has such a name.
MUST_USE struct error *tracepoint_describe(struct event *event);
