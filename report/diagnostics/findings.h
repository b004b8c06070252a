// report/diagnostics/findings.h: collects warnings, so that the most important are told first.
#pragma once

#include "base/diagnostics.h"
#include "base/vector.h"

struct finding {
	double weight;
	size_t order;
	char *text;
};

typedef VECTOR(struct finding) finding_list;

// The weight is about the share of the profile that is missing or in doubt, from 0 to 1.
PRINTF_LIKE(3) void findings_add(finding_list *findings, double weight, const char *format, ...);
// Tells the `most` heaviest as warnings, and how many others there are.
void findings_tell(finding_list *findings, size_t most, const struct diagnostics *diagnostics);
void findings_free(finding_list *findings);
