// report/table/print.h: the overhead table with its call trees, in each output format.
#pragma once

#include "base/json.h"
#include "base/output.h"
#include "base/table.h"
#include "profile/tree.h"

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

// The parts that other tables have too.
size_t report_line_limit(const struct output *output, size_t tables); // For each table.
void report_add_key_columns(struct table *table, const struct sort_order *order, size_t first_key);
void report_add_share(struct table *table, const struct histogram *histogram, struct weight part);
// The line that stands for the rows beyond a screenful, if there are any.
void report_print_rest(size_t count, const char *noun, const char *remark,
		       const struct output *output);
void report_begin_json(struct json *json); // An entry for each event goes between these two.
void report_end_json(struct json *json, const struct profile *profile);
