// report/diff/gate.h: decides --fail-above.
#pragma once

#include "report/diff/counts.h"
#include "report/diff/diff.h"

enum gate_result {
	GATE_UNDECIDED,
	GATE_PASSED, // The total's interval lies below the limit, and nothing fails.
	GATE_FAILED, // Something is slower, by an estimate that is over the limit.
};

struct gate {
	enum gate_result result;
	double percent; // The limit.
	const struct run_sets *run_sets;
	// What failed or is undecided; after a pass, what came nearest to failing.
	const char *name; // NULL for the total.
	const char *unit;
	struct change change;
	double base; // What the percentage is of.
};

// Each borrows the diff. A row of samples is held against the earlier total, and a count against
// its own earlier value.
struct gate gate_of_diff(const struct diff *diff, double percent);
MUST_USE struct error *gate_of_counts(const struct count_diff *diff, double percent,
				      struct gate *out);

const char *gate_result_name(enum gate_result result); // pass, fail or undecided
// "passed: ...", "failed: ..." or "undecided: ...", with the runs that would decide it.
char *gate_sentence(const struct gate *gate, bool is_markdown);
