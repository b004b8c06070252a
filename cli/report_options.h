// cli/report_options.h: the options of `hwprof report`, as the user gave them.
#pragma once

#include "cli/options.h"
#include "report/table/print.h"

struct report_request {
	struct report_options report;
	const char *sort, *callers_of, *callees_of;
	bool wants_trees, wants_imbalance, wants_browser;
	bool wants_branches, wants_latencies, wants_sharing;
	double percent_limit;
	uint64_t longest; // How many waits to list, or 0.
};

void report_add_options(struct report_request *request, struct options *options);
// Tells what follows -g from the name of a file.
bool report_is_graph_mode(const char *word);
