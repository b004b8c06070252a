// events/generic.h: the events that the kernel numbers alike on every machine, and raw ones.
#pragma once

#include "events/event.h"
#include "os/sysfs.h"

// Both set type and config if they know the name.
bool generic_find(const char *name, struct perf_event_attr *attr);
bool generic_find_raw(const char *name, struct perf_event_attr *attr); // r1a8

void generic_names(name_list *out);
const char *generic_name_of(const struct perf_event_attr *attr); // Or NULL.
const char *generic_other_name(const char *name); // "cs" for "context-switches"; or NULL.

// Directs a hardware, cache or raw event to one kind of core.
void generic_pin(uint32_t pmu_type, struct perf_event_attr *attr);
