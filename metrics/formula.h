// metrics/formula.h: arithmetic over named values, in which NAN stands for unknown. Whatever needs
// an unknown value, divides by zero or overflows is unknown too. docs/reference/metrics.md has the
// syntax.
#pragma once

#include "base/error.h"
#include "base/vector.h"

enum {
	MAX_FORMULA_DEPTH = 32
};

struct formula {
	VECTOR(struct formula_step) steps; // In postfix order.
};

// A formula may use `names`, in any letter case. `out` must be all zeros, and stays so on failure.
MUST_USE struct error *formula_parse(const char *text, char *const *names, size_t name_count,
				     struct formula *out);
void formula_deinit(struct formula *formula);

// There is a value for each of the names that it was parsed with.
double formula_evaluate(const struct formula *formula, const double *values);
void formula_mark_names(const struct formula *formula, bool *is_used); // Clears none.

size_t formula_name_length(const char *text); // Of the name that the text starts with, or 0.
