// events/event.h: parses event names in perf's syntax, and describes the events.
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"
#include "os/cpus.h"

// On a hybrid CPU, an event that both kinds of core have becomes two, with different names.
struct event {
	char *name;
	// What to count. How to sample is left to the caller, except that period= and freq= terms
	// set sample_period and freq, and :S on a group sets PERF_SAMPLE_READ in its leader's
	// sample_type.
	struct perf_event_attr attr;
	bool follows_leader; // It is in the group of the event before it.
	bool wants_most_precise; // :P. Its precise_ip starts at the most, and may be lowered.
	bool has_chosen_scope; // It has :u, :k or :h, so hwprof must not change what it excludes.
	cpu_list cpus; // The only ones that it can be opened on; empty for any.
	char *field_format; // A tracepoint's `format` file, or NULL.

	char *pmu; // The sysfs PMU that it was found in, or NULL.
	bool is_system_wide; // Its PMU serves a socket or the like, and cannot follow a task.
	double scale; // A count times this is in `unit`.
	char *unit; // Or NULL.
	bool is_level; // A reading, such as a temperature, whose differences mean nothing.
	bool has_chosen_name; // By a name= term.
	bool name_has_modifiers;
};

typedef VECTOR(struct event) event_list;

enum {
	MAX_EVENT_TEXT = 16384,
	MAX_EVENTS = 4096,
};

// Appends the events of a comma-separated list, or none if it fails. See docs/reference/events.md.
MUST_USE struct error *events_parse(const char *text, event_list *out);
struct event *events_add(event_list *events, const char *name); // Its attr is still to be set.
void event_rename(struct event *event, char *name); // Takes the name.
void event_append_modifiers(struct event *event, const char *letters); // To its name only.
struct event event_copy(const struct event *event);
void events_truncate(event_list *events, size_t count); // Frees those after the first `count`.
void events_free(event_list *events);

char *event_spell(const struct perf_event_attr *attr); // A name for an event that was given none.
bool event_counts_nanoseconds(const struct perf_event_attr *attr);
bool event_happens_only_in_kernel(const struct perf_event_attr *attr);
// Whether hwprof may add :u, for a user who may not count in the kernel.
bool event_may_exclude_kernel(const struct event *event);
// Intel's top-down events open only in a group that this one leads. It cannot sample.
bool event_is_slot_counter(const struct event *event);
