// report/table/print.h: the overhead table with its call trees, in each output format.
#pragma once

#include "base/output.h"
#include "report/table/tree.h"

struct report_options {
	struct sort_order order;
	enum children_mode children;
	struct tree_options tree;
	double percent_limit; // Smaller rows are left out.
	bool show_samples;
};

void report_print_text(const struct view *view, const struct report_options *options,
		       const struct output *output);
void report_print_csv(const struct view *view, const struct report_options *options,
		      const struct output *output);
void report_print_json(const struct view *view, const struct report_options *options,
		       const struct output *output);
