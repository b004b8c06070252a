// events/event.h: events by perf's names.
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"
#include "base/vector.h"

struct event {
	char *name;
	struct perf_event_attr attr; // What to count, not yet how.
};

typedef VECTOR(struct event) event_list;

// Appends the events of a comma-separated list.
MUST_USE struct error *events_parse(const char *text, event_list *out);
void events_free(event_list *events);

const char *event_generic_name(const struct perf_event_attr *attr); // Or NULL.
char *event_spell(const struct perf_event_attr *attr); // A name for an event that was given none.
bool event_counts_nanoseconds(const struct perf_event_attr *attr);
