// metrics/formula_set.h: named counts, and the metrics and verdicts derived from them. It is the
// part of a metric group that a trace stores, and knows nothing of any machine.
#pragma once

#include "metrics/formula.h"

enum {
	MAX_FORMULA_NAMES = 256,
	MAX_FORMULA_TEXT = 65536,
};

// A slot is an index into the set's names.
struct formula_input {
	size_t slot;
	char *event;
};

struct formula_definition {
	size_t slot;
	struct formula formula;
};

struct metric {
	const char *name; // For programs: "miss_ratio".
	char *label; // For people: "Branches mispredicted".
	char *unit; // "%", or "".
	size_t slot;
};

struct formula_verdict {
	char *words;
	struct formula condition;
};

// All zeros is an empty set.
struct formula_set {
	VECTOR(char *) names;
	VECTOR(struct formula_input) inputs;
	VECTOR(struct formula_definition) definitions;
	VECTOR(struct metric) metrics;
	VECTOR(struct formula_verdict) verdicts;
};

// Takes an `event`, `let`, `metric` or `verdict` line, as its first word and the rest.
MUST_USE struct error *formula_set_add(struct formula_set *set, const char *keyword,
				       const char *rest);
// Takes such lines as a trace stores them.
MUST_USE struct error *formula_set_parse(const char *text, struct formula_set *out);
void formula_set_deinit(struct formula_set *set);

// Takes a count for each input and fills in a value for each metric, with NAN for unknown in both.
// Lends the first verdict that is known to hold, or returns NULL.
const char *formula_set_evaluate(const struct formula_set *set, const double *counts,
				 double elapsed_seconds, double *values);

// Whether a metric can be computed from the inputs that are marked, with or without `elapsed`.
bool formula_set_can_derive(const struct formula_set *set, size_t metric, const bool *has_input,
			    bool has_elapsed);
