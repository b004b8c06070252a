#include "report/diff/gate.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/markdown.h"
#include "base/units.h"

static double limit_of(const struct gate *gate)
{
	return gate->base * gate->percent / 100;
}

static struct gate decide(struct gate gate)
{
	if (gate.change.verdict == VERDICT_SLOWER && gate.change.change > limit_of(&gate))
		gate.result = GATE_FAILED;
	else if (gate.run_sets->can_confirm && gate.base > 0 && gate.change.high < limit_of(&gate))
		gate.result = GATE_PASSED;
	return gate;
}

struct gate gate_of_diff(const struct diff *diff, double percent)
{
	struct gate total = { .percent = percent,
			      .run_sets = diff->run_sets,
			      .unit = diff_unit(diff),
			      .change = diff->total,
			      .base = diff->total.before };

	vector_each (row, &diff->rows) {
		struct gate of_row = total;

		of_row.name = view_text(diff->view, row->key.texts[diff->order->count - 1]);
		of_row.change = row->change;
		if (decide(of_row).result == GATE_FAILED)
			return decide(of_row);
	}
	// What has no samples after the change may just not have been measured.
	return diff->total.after > 0 ? decide(total) : total;
}

// A failure comes first, then a count that is undecided, then the one nearest to its limit.
static bool is_worse(const struct gate *gate, const struct gate *other)
{
	if (gate->result == other->result)
		return gate->result == GATE_PASSED &&
		       gate->change.high / gate->base > other->change.high / other->base;
	return gate->result == GATE_FAILED || other->result == GATE_PASSED;
}

struct error *gate_of_counts(const struct count_diff *diff, double percent, struct gate *out)
{
	*out = (struct gate){ 0 };
	vector_each (row, &diff->rows) {
		if (row->is_metric || !row->is_known)
			continue;
		struct gate gate = decide((struct gate){ .percent = percent,
							 .run_sets = diff->run_sets,
							 .name = row->name,
							 .unit = row->unit,
							 .change = row->change,
							 .base = row->change.before });
		// What never happened on either side is no reason to doubt the others.
		bool is_empty = !row->change.before && !row->change.after;

		if (!out->name || (!is_empty && is_worse(&gate, out)))
			*out = gate;
	}
	return out->name ? NULL
			 : error_new("--fail-above needs a count that every run has, and not a "
				     "metric, of which more may be better; choose another --event");
}

const char *gate_result_name(enum gate_result result)
{
	static const char *const names[] = { "undecided", "pass", "fail" };

	return names[result];
}

// The estimate must be told from the limit to pass, but only from zero to fail.
static char *what_would_decide(const struct gate *gate)
{
	const struct run_sets *run_sets = gate->run_sets;
	double change = gate->change.change, limit = limit_of(gate);
	size_t runs =
		significance_runs_for(&gate->change, change > limit ? change : limit - change);
	const char *how = run_sets->is_paired ? "" : ", taken in turns as `hwprof compare` does,";

	if (!runs)
		return mem_printf("even %s runs a side would not decide it, so raise the limit",
				  units_count(MOST_RUNS_TO_SUGGEST).text);
	return mem_printf(
		"about %s runs a side%s would decide it",
		units_count(MAX(runs, run_sets->run_count[BEFORE] + run_sets->is_paired)).text,
		how);
}

static char *undecided_sentence(const struct gate *gate, const char *name)
{
	const struct change *change = &gate->change;

	if (!gate->run_sets->can_confirm)
		return mem_printf("undecided: a verdict needs %d whole runs a side",
				  RUNS_FOR_A_VERDICT);
	if (!(gate->base > 0))
		return mem_printf(
			"undecided: %s is 0 before the change, so there is nothing to take "
			"%g%% of; sample a longer run, or check the filters",
			name, gate->percent);
	if (!(change->after > 0) && !gate->name)
		return mem_strdup("undecided: there are no samples after the change; sample a "
				  "longer run, or check the filters");
	AUTO(free) char *remedy = what_would_decide(gate);

	return mem_printf("undecided: %s changed by %+.1f%% to %+.1f%%, and the limit is %g%%; %s",
			  name, fmax(100 * change->low / gate->base, -100),
			  100 * change->high / gate->base, gate->percent, remedy);
}

char *gate_sentence(const struct gate *gate, bool is_markdown)
{
	AUTO(free)
	char *name = !gate->name   ? mem_strdup("the total")
		     : is_markdown ? markdown_code(gate->name)
				   : mem_strdup(gate->name);
	bool is_count = profile_counted_input(gate->run_sets->profile);

	if (gate->result == GATE_UNDECIDED)
		return undecided_sentence(gate, name);
	if (gate->result == GATE_PASSED)
		return mem_printf("passed: %s changed by at most %+.1f%%, and the limit is %g%%",
				  name, 100 * gate->change.high / gate->base, gate->percent);
	if (is_count)
		return mem_printf("failed: regression: %s rose by more than %g%%", name,
				  gate->percent);
	AUTO(free) char *change = cost_text(gate->unit, gate->change.change, false);

	return mem_printf("failed: regression: %s is %s by %s, more than %g%% of the earlier total",
			  name, verdict_word(VERDICT_SLOWER, run_sets_are_of_heap(gate->run_sets)),
			  change, gate->percent);
}
