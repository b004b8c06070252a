#include "report/diff/stopping.h"

#include <math.h>

#define DEFAULT_PRECISION 1.0

enum {
	MIN_PAIRS = 6 // Fewer can agree with each other by luck.
};

static bool is_within(const struct change *total, double percent)
{
	return change_margin(total) <= total->before * percent / 100;
}

// More pairs may yet confirm a change, or find the function that it is in.
static bool is_promising(const struct interim_result *result)
{
	if (change_is_confirmed(&result->total))
		return !result->has_changed_row;
	return fabs(result->total.change) > change_margin(&result->total) / 2;
}

bool stopping_rule_is_met(const struct stopping_rule *rule, const struct interim_result *result)
{
	if (result->pairs < MIN_PAIRS)
		return false;
	if (rule->has_gate && result->gate != GATE_UNDECIDED)
		return true;
	if (rule->precision >= 0)
		return is_within(&result->total, rule->precision);
	return !rule->has_gate &&
	       is_within(&result->total,
			 is_promising(result) ? DEFAULT_PRECISION / 2 : DEFAULT_PRECISION);
}
