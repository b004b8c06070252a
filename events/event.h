// events/event.h: events by perf's names.
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"
#include "events/cpus.h"

// An event that a hybrid CPU has on both kinds of core is two of these, with different names.
struct event {
	char *name;
	// What to count, not yet how; but period= and freq= terms set sample_period and freq, and
	// :S on its group sets PERF_SAMPLE_READ in the leader's sample_type.
	struct perf_event_attr attr;
	bool follows_leader; // It is in a group with the events before it, back to one that does
			     // not.
	bool wants_most_precise; // :P. Its precise_ip starts at the most, and may be lowered.
	bool has_chosen_scope; // It was given :u, :k or :h, so it must not be narrowed in silence.
	cpu_list cpus; // The only ones that it can be opened on; empty for any.
	char *field_format; // A tracepoint's `format` file, or NULL.
};

typedef VECTOR(struct event) event_list;

// Appends the events of a comma-separated list.
MUST_USE struct error *events_parse(const char *text, event_list *out);
struct event event_copy(const struct event *event);
void events_free(event_list *events);

const char *event_generic_name(const struct perf_event_attr *attr); // Or NULL.
char *event_spell(const struct perf_event_attr *attr); // A name for an event that was given none.
bool event_counts_nanoseconds(const struct perf_event_attr *attr);
