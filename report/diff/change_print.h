// report/diff/change_print.h: the output that a diff of samples and a diff of counts share.
#pragma once

#include "base/printer.h"
#include "report/diff/run_sets.h"

struct gate;

struct diff_layout {
	const struct output *output;
	double percent_limit; // Smaller changes are left out.
	const struct gate *gate; // Or NULL.
};

// A change's figures as people see them. Programs get the numbers, and need none of these.
struct change_texts {
	char *before, *after, *change, *percent, *margin;
};

char *cost_text(const char *unit, double cost, bool with_sign);
// As "+3.0% ±1.4%" of the earlier cost. A cost cannot fall by more than all of it, so an interval
// that would is "-100% to +250.0%", or "60.0% to 100%" if it has no sign.
char *change_percent_text(const struct change *change, bool with_sign);
void change_texts_free(struct change_texts *texts);

// Writes what JSON has before the rows.
void changes_begin(struct printer *printer, const struct run_sets *run_sets, const char *event,
		   const char *unit, const struct change *total, const char *verdict);
// Writes the gate, if there is one and the format has a place for it, and ends the printer.
void changes_end(struct printer *printer, const struct gate *gate);
// These follow the columns and cells that name a row. The cells end the row; noise is faint.
void changes_add_columns(struct printer *printer, bool with_percent);
void changes_add_cells(struct printer *printer, const struct change *change,
		       const struct change_texts *texts, const char *verdict);
