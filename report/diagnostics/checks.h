// report/diagnostics/checks.h: the checks behind warn_of_problems. Each adds what it finds.
#pragma once

#include "profile/quality.h"
#include "report/diagnostics/findings.h"
#include "report/diagnostics/remedies.h"

struct checked_profile {
	const struct profile *profile;
	struct quality quality;
	struct recording_setup setup;
};

void check_coverage(const struct checked_profile *checked, finding_list *out); // coverage.c
void check_stacks(const struct checked_profile *checked, finding_list *out); // stacks.c
void check_names(const struct checked_profile *checked, finding_list *out); // names.c
void check_heap(const struct checked_profile *checked, finding_list *out); // heap.c
void check_losses(const struct recording_setup *setup, const uint64_t losses[LOSS_KIND_LIMIT],
		  uint64_t samples_kept, finding_list *out); // losses.c

static inline double share_of(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / whole : 0;
}
