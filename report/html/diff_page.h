// report/html/diff_page.h: a diff as one HTML file: a differential flame graph, and the verdicts.
#pragma once

#include "report/diff/diff.h"
#include "report/html/document.h"

// The diff must be of a sampled event. `log` holds what was noted while it was made. The table
// leaves out the rows that changed by less than `percent_limit` of the earlier total.
void diff_write_page(const struct diff *diff, double percent_limit,
		     const struct export_options *options, struct note_log *log, FILE *out);
