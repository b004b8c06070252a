// report/diff/judge.h: tells change from noise, given each run's costs. docs/diff.md has the
// method.
#pragma once

#include "base/guard.h"

enum side {
	BEFORE,
	AFTER,
	SIDES
};

enum {
	RUNS_FOR_A_VERDICT = 3
};

enum verdict {
	VERDICT_NOISE,
	VERDICT_UNCONFIRMED, // Beyond sampling error, but there are too few runs to judge.
	VERDICT_SLOWER,
	VERDICT_FASTER,
};

const char *verdict_name(enum verdict verdict);

// In mean cost per run. `low` and `high` bound `change`.
struct change {
	double before, after, change, low, high;
	enum verdict verdict;
};

enum {
	CHANGE_FIGURES = 5
};

// Its numbers in that order, for CSV and JSON.
extern const char *const change_figure_names[CHANGE_FIGURES];
double change_figure(const struct change *change, size_t index);

// A row of costs has one for each run: first all those before, then all those after.
struct experiment {
	size_t runs[SIDES];
	double period[SIDES]; // What one sample costs; 0 for a cost that is measured, not sampled.
	bool can_confirm;
};

// `share` is how much of all samples the total holds: all of them have no sampling error.
struct change judge_total(const struct experiment *experiment, const double *costs, double share);
void judge_rows(const struct experiment *experiment, const double *rows, size_t row_count,
		struct change *out);
// One of `tested` unrelated quantities, which share the chance of a false alarm.
struct change judge_measure(const struct experiment *experiment, const double *values,
			    size_t tested);
