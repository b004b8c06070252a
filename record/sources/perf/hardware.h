// record/sources/perf/hardware.h: asks the CPU for branch records, data addresses and latencies.
#pragma once

#include "record/settings.h"

// From a list such as "any_call,u" to the bits of branch_sample_type.
MUST_USE struct error *branch_filter_parse(const char *list, uint64_t *out);

// The list of this CPU's events that sample loads and stores.
MUST_USE struct error *memory_events_of_cpu(char **out);

// Adds what the settings ask for, as far as this kind of event can have it.
void hardware_describe_samples(const struct record_settings *settings, struct event *event);
// Fails if the settings ask for something that none of the events has.
MUST_USE struct error *hardware_check_events(const struct record_settings *settings,
					     const event_list *events);
MUST_USE struct error *no_branch_records(void);
