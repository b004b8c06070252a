// record/sources/perf/counters.h: turns the counter values that a sample carries into each event's
// increase since the sample before. Samples of one counter must come in order.
#pragma once

#include <linux/perf_event.h>

#include "base/intern.h"
#include "record/observation.h"

struct event_id {
	uint64_t key; // The kernel's id.
	uint32_t index; // In the run's events.
};

typedef INTERN(struct event_id) event_id_table;

struct last_value {
	struct {
		uint64_t id, tid;
	} key;
	uint64_t value;
	bool thread_is_gone;
};

typedef INTERN(struct last_value) last_value_table;

// All zeros to begin with.
struct counters {
	last_value_table last_values;
	VECTOR(struct observed_member) members;
	size_t count_after_pruning;
};

// Replaces the sample's raw values with members, which it borrows until the next call.
void counters_apply(struct counters *counters, const event_id_table *ids,
		    const struct perf_event_attr *attr, struct observation *observed);
// For a live recording, between passes over the rings. Now and then, forgets ended threads.
void counters_prune(struct counters *counters);
void counters_deinit(struct counters *counters);
