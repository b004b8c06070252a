#include "report/diff/significance.h"

#include <math.h>

#include "base/statistics.h"
#include "base/vector.h"

// The chances of a false alarm, which add up to 5%. Each row is tested in two ways.
#define RISK_OF_TOTAL 0.01
#define RISK_OF_ROWS 0.02
#define RISK_OF_MEASURES 0.05 // Counts have no total, and are tested in one way.
// `compare` tests the total again after each pair, which multiplies its risk by up to four.
#define RISK_OF_PAIRED_TOTAL 0.007
#define RISK_OF_PAIRED_ROWS 0.01

// Runs that follow each other share the state of the machine, so their spread does not show how far
// it drifts between two recordings.
#define DRIFT_ALLOWANCE 0.02

enum {
	MIN_SAMPLES_TO_TEST = 10, // Over all runs. Less could never be beyond sampling error.
	MIN_SAMPLES_FOR_SLOWNESS = 10, // In each run, for a row to say how fast the machine was.
	// Later tests of a total risk less and less, so that the sum is bounded.
	PAIRS_AT_FULL_RISK = 20,
	RISK_LEVELS = 32,
	DEGREE_STEPS = 4, // Critical values are computed for quarters of a degree of freedom.
};

struct test {
	const struct experiment *experiment;
	double risk, normal_critical;
	double sampled_share; // Of the Poisson variance, how much applies.
	VECTOR(double) student_criticals;
};

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = { "noise", "unconfirmed", "slower", "faster" };

	return names[verdict];
}

const char *verdict_word(enum verdict verdict, bool is_amount)
{
	if (is_amount && verdict >= VERDICT_SLOWER)
		return verdict == VERDICT_SLOWER ? "higher" : "lower";
	return verdict_name(verdict);
}

double change_margin(const struct change *change)
{
	return fmax(change->high - change->change, change->change - change->low);
}

static void test_deinit(struct test *test)
{
	vector_free(&test->student_criticals);
}

static struct test test_for(const struct experiment *experiment, double risk, double sampled_share)
{
	return (struct test){ experiment, risk, normal_critical_value(risk), sampled_share, { 0 } };
}

static double student_critical(struct test *test, double degrees)
{
	size_t step = degrees * DEGREE_STEPS + 1e-9;
	double *critical = vector_slot(&test->student_criticals, step);

	if (!*critical)
		*critical = student_critical_value(test->risk, (double)step / DEGREE_STEPS);
	return *critical;
}

static const double *costs_on(const struct experiment *experiment, const double *costs,
			      enum side side)
{
	return side == AFTER ? costs + experiment->runs[BEFORE] : costs;
}

static double mean_on(const struct experiment *experiment, const double *costs, enum side side)
{
	return mean_of(costs_on(experiment, costs, side), experiment->runs[side]);
}

// What the two runs of a pair have in common, such as the state of the machine, drops out.
static double variance_of_differences(const struct experiment *experiment, const double *costs)
{
	size_t pairs = experiment->runs[BEFORE];
	double mean = mean_on(experiment, costs, AFTER) - mean_on(experiment, costs, BEFORE),
	       sum = 0;

	for (size_t i = 0; i < pairs; i++)
		sum += pow(costs[pairs + i] - costs[i] - mean, 2);
	return sum / (pairs - 1);
}

// A change must be beyond both the error of sampling and, by Welch's test, the spread of the runs.
static struct change estimate(struct test *test, const double *costs)
{
	const struct experiment *experiment = test->experiment;
	double means[SIDES], sampling = 0, spread = 0, spread_of_spread = 0;

	for (enum side side = BEFORE; side < SIDES; side++) {
		size_t runs = experiment->runs[side];
		double period = experiment->period[side];
		double variance = variance_of(costs_on(experiment, costs, side), runs) / runs;

		means[side] = mean_on(experiment, costs, side);
		sampling += (means[side] * test->sampled_share + period) * period / runs;
		spread += variance;
		spread_of_spread += runs > 1 ? variance * variance / (runs - 1) : 0;
	}
	double margin = test->normal_critical * sqrt(sampling),
	       change = means[AFTER] - means[BEFORE];

	if (experiment->can_confirm && spread_of_spread > 0)
		margin = fmax(margin, student_critical(test, spread * spread / spread_of_spread) *
					      sqrt(spread));
	margin += DRIFT_ALLOWANCE * fmin(fabs(means[BEFORE]), fabs(means[AFTER]));

	if (experiment->is_paired) {
		double pairs = experiment->runs[BEFORE];

		spread = variance_of_differences(experiment, costs) / pairs;
		margin = fmin(margin, fmax(test->normal_critical * sqrt(sampling),
					   student_critical(test, pairs - 1) * sqrt(spread)));
	}
	return (struct change){ .before = means[BEFORE],
				.after = means[AFTER],
				.change = change,
				.low = change - margin,
				.high = change + margin,
				.spread = sqrt(fmax(spread, sampling) * experiment->runs[BEFORE]) };
}

static void pass_verdict(const struct experiment *experiment, struct change *change)
{
	if (change->low <= 0 && change->high >= 0)
		change->verdict = VERDICT_NOISE;
	else if (!experiment->can_confirm)
		change->verdict = VERDICT_UNCONFIRMED;
	else
		change->verdict = change->low > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
}

static double risk_of_paired_total(size_t pairs)
{
	return RISK_OF_PAIRED_TOTAL * fmin(1, (double)PAIRS_AT_FULL_RISK / pairs);
}

size_t significance_runs_for(const struct change *total, double margin)
{
	for (size_t pairs = RUNS_FOR_A_VERDICT; pairs <= MOST_RUNS_TO_SUGGEST;
	     pairs += 1 + pairs / 10) {
		double critical = student_critical_value(risk_of_paired_total(pairs), pairs - 1);

		if (critical * total->spread / sqrt(pairs) < margin)
			return pairs;
	}
	return 0;
}

struct change significance_of_total(const struct experiment *experiment, const double *costs,
				    double share)
{
	double risk = experiment->is_paired ? risk_of_paired_total(experiment->runs[BEFORE])
					    : RISK_OF_TOTAL;
	SCOPED(test_deinit) struct test test = test_for(experiment, risk, 1 - share);
	struct change change = estimate(&test, costs);

	pass_verdict(experiment, &change);
	return change;
}

static double samples_per_run(const struct experiment *experiment, const double *costs,
			      enum side side)
{
	return experiment->period[side]
		       ? mean_on(experiment, costs, side) / experiment->period[side]
		       : 0;
}

static bool is_worth_testing(const struct experiment *experiment, const double *costs)
{
	return samples_per_run(experiment, costs, BEFORE) * experiment->runs[BEFORE] +
		       samples_per_run(experiment, costs, AFTER) * experiment->runs[AFTER] >=
	       MIN_SAMPLES_TO_TEST;
}

// How slow the machine was in each run: the median of its rows' ratios to the average run.
static double *slowness_of_runs(const struct experiment *experiment, const double *rows,
				size_t row_count)
{
	size_t run_count = experiment->runs[BEFORE] + experiment->runs[AFTER];
	SCOPED(vector_free) VECTOR(const double *) steady = { 0 };
	double *slowness = mem_array(run_count, sizeof(*slowness));

	for (size_t row = 0; row < row_count; row++) {
		const double *costs = rows + row * run_count;

		if (samples_per_run(experiment, costs, BEFORE) >= MIN_SAMPLES_FOR_SLOWNESS &&
		    samples_per_run(experiment, costs, AFTER) >= MIN_SAMPLES_FOR_SLOWNESS)
			vector_push(&steady, costs);
	}
	AUTO(free) double *ratios = mem_array(steady.count, sizeof(*ratios));

	for (size_t run = 0; run < run_count; run++) {
		for (size_t i = 0; i < steady.count; i++)
			ratios[i] = steady.items[i][run] / mean_of(steady.items[i], run_count);
		slowness[run] = steady.count ? median_of(ratios, steady.count) : 0;
		slowness[run] = slowness[run] > 0 ? slowness[run] : 1;
	}
	return slowness;
}

// Dividing each run by its slowness gives a narrower interval, but may hide a real change that most
// rows share. So that interval is widened until it also fits the plain change, and is used only if
// it is still the narrower one.
static void narrow(struct change *plain, struct change evened)
{
	double low = fmin(evened.low, plain->change - (evened.change - evened.low));
	double high = fmax(evened.high, plain->change + (evened.high - evened.change));
	bool plain_decides = plain->low > 0 || plain->high < 0;

	if (high - low < plain->high - plain->low && (!plain_decides || low > 0 || high < 0)) {
		plain->low = low;
		plain->high = high;
	}
}

// The rows share one risk. For paired runs half of it is dealt out by cost, so that the functions
// which matter are not held to the standard of a thousand small ones.
struct row_tests {
	const struct experiment *experiment;
	double tested, total_cost;
	struct test by_level[RISK_LEVELS]; // Each has twice the risk of the one before.
};

static void row_tests_deinit(struct row_tests *tests)
{
	for (size_t level = 0; level < RISK_LEVELS; level++)
		test_deinit(&tests->by_level[level]);
}

static struct test *test_of_row(struct row_tests *tests, double cost)
{
	bool is_paired = tests->experiment->is_paired;
	double tested = fmax(tests->tested, 1), share = cost / fmax(tests->total_cost, 1);
	double least = (is_paired ? RISK_OF_PAIRED_ROWS / 2 : RISK_OF_ROWS) / tested;
	int level = is_paired ? fmin(log2(1 + share * tested), RISK_LEVELS - 1) : 0;
	struct test *test = &tests->by_level[level];

	if (!test->experiment)
		*test = test_for(tests->experiment, ldexp(least, level), 1);
	return test;
}

void significance_of_rows(const struct experiment *experiment, const double *rows, size_t row_count,
			  struct change *out)
{
	size_t run_count = experiment->runs[BEFORE] + experiment->runs[AFTER];
	AUTO(free) double *slowness = slowness_of_runs(experiment, rows, row_count);
	AUTO(free) double *evened = mem_array(run_count, sizeof(*evened));
	SCOPED(row_tests_deinit) struct row_tests tests = { .experiment = experiment };

	for (size_t row = 0; row < row_count; row++) {
		tests.tested += is_worth_testing(experiment, rows + row * run_count);
		tests.total_cost += mean_of(rows + row * run_count, run_count);
	}
	for (size_t row = 0; row < row_count; row++) {
		const double *costs = rows + row * run_count;
		struct test *test = test_of_row(&tests, mean_of(costs, run_count));

		for (size_t run = 0; run < run_count; run++)
			evened[run] = costs[run] / slowness[run];
		out[row] = estimate(test, costs);
		narrow(&out[row], estimate(test, evened));
		if (!is_worth_testing(experiment, costs)) {
			out[row].low = fmin(out[row].low, 0);
			out[row].high = fmax(out[row].high, 0);
		}
		pass_verdict(experiment, &out[row]);
	}
}

struct change significance_of_measure(const struct experiment *experiment, const double *values,
				      size_t tested)
{
	SCOPED(test_deinit) struct test test = test_for(experiment, RISK_OF_MEASURES / tested, 1);
	struct change change = estimate(&test, values);

	pass_verdict(experiment, &change);
	return change;
}
