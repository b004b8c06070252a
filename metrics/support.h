// metrics/support.h: how much of a metric group this user can count or sample here.
#pragma once

#include "base/diagnostics.h"
#include "metrics/group.h"

// Returns why the first event that cannot be counted cannot, or NULL if all can. Sets
// is_known[i] to whether metric i has all its events.
MUST_USE struct error *metric_group_probe(const struct metric_group *group, bool *is_known);

// Appends the sets from which a metric can be derived per row of a report, each as a group whose
// samples read its members.
MUST_USE struct error *metric_group_sample(const struct metric_group *group,
					   const struct diagnostics *diagnostics, event_list *out);
