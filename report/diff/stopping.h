// report/diff/stopping.h: when a comparison has enough pairs of runs. docs/reference/compare.md has
// the reasons.
#pragma once

#include "report/diff/gate.h"

struct stopping_rule {
	bool has_gate;
	double precision; // As a percentage of the earlier total; negative if the user gave none.
};

// What is known after some pairs.
struct interim_result {
	size_t pairs;
	struct change total;
	bool has_changed_row;
	enum gate_result gate;
};

bool stopping_rule_is_met(const struct stopping_rule *rule, const struct interim_result *result);
