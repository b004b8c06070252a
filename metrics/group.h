// metrics/group.h: a metric group on this machine: what to count, and what that means.
//
//	SCOPED(metric_group_deinit) struct metric_group group = { 0 };
//	TRY(metric_group_load("os", &group));
//	... count group.events ...
//	const char *verdict = metric_group_evaluate(&group, counts, seconds, values);
//	... values[i] belongs to group.file.formulas.metrics.items[i] ...
#pragma once

#include "events/event.h"
#include "events/pmu.h"
#include "metrics/file.h"

struct metric_group {
	char *path;
	struct metric_file file;
	// Those joined by follows_leader are best counted together, but may be split.
	event_list events;
	VECTOR(size_t) input_of; // By event. An input is the sum of its events, one for each PMU.
};

// Takes a group's name or a file's path. `out` must be all zeros, and needs metric_group_deinit
// even after a failure. The file's summary survives a failure to find its events.
MUST_USE struct error *metric_group_load(const char *name, struct metric_group *out);
void metric_group_deinit(struct metric_group *group);

// Such a group has no events, but gauges, which stat/system/ reads.
static inline bool metric_group_is_system_wide(const struct metric_group *group)
{
	return group->file.needs;
}

static inline size_t metric_group_size(const struct metric_group *group)
{
	return group->file.formulas.metrics.count;
}

static inline const struct metric *metric_group_metric(const struct metric_group *group,
						       size_t index)
{
	return &group->file.formulas.metrics.items[index];
}

// Takes a count for each event, corrected for multiplexing but not yet times the event's `scale`,
// and fills in a value for each metric. NAN is unknown in both. Lends a plain verdict, or NULL.
const char *metric_group_evaluate(const struct metric_group *group, const double *counts,
				  double elapsed_seconds, double *values);

// The formulas as a trace stores them, for formula_set_parse. Each input lists its events' names,
// with a blank between them.
char *metric_group_formulas(const struct metric_group *group);

// In a group file `cpu` is the core PMU, whatever the kernel calls it, and letter case matters
// only from a colon on.
char *metric_event_spelling(const char *written, const pmu_list *pmus);
