// metrics/support.h: how much of a metric group this user can count or sample here.
#pragma once

#include "base/diagnostics.h"
#include "metrics/group.h"

// Opens each event, and returns the first failure, or NULL. Sets is_known[i] to whether all the
// events of metric i can be counted.
MUST_USE struct error *metric_group_probe(const struct metric_group *group, bool *is_known);

// Appends the events to sample for metrics per function. Each set that gives a metric by itself
// becomes a group, whose leader's samples read the other members.
MUST_USE struct error *metric_group_sample(const struct metric_group *group,
					   const struct diagnostics *diagnostics, event_list *out);
