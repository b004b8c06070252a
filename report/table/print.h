// report/table/print.h: the overhead table with its call trees, in each output format.
#pragma once

#include "base/printer.h"
#include "profile/tree.h"

enum {
	REPORT_FEWEST_ROWS = 3 // Shown however small the terminal is.
};

#define WAIT_ORDER "wait,caller,comm"

struct report_options {
	struct sort_order order;
	struct sort_order wait_order; // If it has keys, for the tables of waits that people see.
	enum children_mode children;
	struct tree_options tree;
	double percent_limit; // Smaller rows are left out.
	bool show_samples;
};

void report_print(const struct view *view, const struct report_options *options,
		  const struct output *output);

// The parts that other reports have too, which are in parts.c.

// What surrounds the events: for people a summary of the runs, and in JSON the trace's quality.
void report_begin(struct printer *printer, const struct profile *profile,
		  const struct output *output);
void report_end(struct printer *printer, const struct profile *profile);
// Begins the record that holds an event's table.
void report_begin_event(struct printer *printer, const struct profile *profile, uint32_t event);

void report_add_sort_columns(struct printer *printer, const struct sort_order *order);
void report_add_sort_cells(struct printer *printer, const struct view *view,
			   const struct sort_order *order, const struct row_key *key);

size_t report_line_limit(const struct output *output, size_t tables); // For each table.
// The line that stands for the rows beyond a screenful, if there are any.
void report_print_rest(size_t count, const char *noun, const char *remark,
		       const struct output *output);

// For the terminal browser, which lays out a table itself.
void report_add_key_columns(struct table *table, const struct sort_order *order, size_t first_key);
void report_add_share(struct table *table, const struct histogram *histogram, struct weight part);
