// stat/print.h: what `stat` prints. It only writes to the layout's stream.
#pragma once

#include "format/rows.h"
#include "stat/results.h"

// `time` is the end of an interval, or 0.
void stat_print_counts(const struct results *results, uint64_t time, const struct layout *layout);

// These are for people only.
void stat_print_heading(const char *subject, unsigned runs, FILE *out);
void stat_print_times(const struct results *results, const struct trace_end *last_end,
		      bool is_attached, FILE *out);

// Why some events cannot be counted.
void stat_explain_refusals(const struct count_plan *plan, const struct diagnostics *diagnostics);
// That, and why other counts are missing or estimated: a note for each cause.
void stat_explain_counts(const struct results *results, const struct diagnostics *diagnostics);
