// report/diff/significance.h: tells change from noise in the runs' costs, by the method in
// docs/reference/diff.md.
#pragma once

#include "base/guard.h"

enum side {
	BEFORE,
	AFTER,
	SIDES
};

enum {
	RUNS_FOR_A_VERDICT = 3,
	MOST_RUNS_TO_SUGGEST = 100000,
};

enum verdict {
	VERDICT_NOISE,
	VERDICT_UNCONFIRMED, // Beyond sampling error, but there are too few runs to judge.
	VERDICT_SLOWER,
	VERDICT_FASTER,
};

const char *verdict_name(enum verdict verdict);
// The same, but an amount such as memory is "higher" or "lower".
const char *verdict_word(enum verdict verdict, bool is_amount);

// In mean cost per run. `low` and `high` bound `change`.
struct change {
	double before, after, change, low, high;
	enum verdict verdict;
	double spread; // The standard deviation of the change between one run and another.
};

double change_margin(const struct change *change); // To the further of the two bounds.

// A row of costs has one for each run: first all those before, then all those after.
struct experiment {
	size_t runs[SIDES];
	double period[SIDES]; // What one sample costs; 0 for a cost that is measured, not sampled.
	bool can_confirm;
	bool is_paired; // The nth runs of the two sides were made together, or one after the other.
};

// `share` is the part of all samples that passed the filters. Only a part has sampling error: the
// number of all samples follows from the time.
struct change significance_of_total(const struct experiment *experiment, const double *costs,
				    double share);
void significance_of_rows(const struct experiment *experiment, const double *rows, size_t row_count,
			  struct change *out);
// About how many pairs of runs it takes for a total's interval to be narrower than `margin`.
// 0 if that is more than MOST_RUNS_TO_SUGGEST.
size_t significance_runs_for(const struct change *total, double margin);
// One of `tested` unrelated quantities, which share the chance of a false alarm.
struct change significance_of_measure(const struct experiment *experiment, const double *values,
				      size_t tested);
