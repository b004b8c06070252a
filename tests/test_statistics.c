// The statistics against published tables, and the verdicts by seeded simulation.
#include <math.h>

#include "base/statistics.h"
#include "report/diff/stopping.h"
#include "tests/support/harness.h"

enum {
	ROWS = 40,
	MOST_RUNS = 5,
	TRIALS = 400
};

// NIST/SEMATECH e-Handbook of Statistical Methods, 1.3.6.7.2, whose probabilities are one-sided.
TEST(critical_values_match_the_tables)
{
	static const double table[][3] = {
		{ 0.05, 1, 12.706 },  { 0.05, 2, 4.303 },  { 0.05, 4, 2.776 },
		{ 0.05, 8, 2.306 },   { 0.05, 30, 2.042 }, { 0.05, 100, 1.984 },
		{ 0.2, 5, 1.476 },    { 0.01, 3, 5.841 },  { 0.01, 10, 3.169 },
		{ 0.002, 2, 22.327 }, { 0.002, 4, 7.173 }, { 0.002, 8, 4.501 },
		{ 0.002, 60, 3.232 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		assert_between(student_critical_value(table[i][0], table[i][1]) - table[i][2],
			       -0.0006, 0.0006);
	assert_between(normal_critical_value(0.05), 1.9599, 1.9600);
	assert_between(normal_critical_value(0.002), 3.0902, 3.0903);
}

TEST(sample_statistics)
{
	double values[] = { 9, 2, 4, 4, 5, 5, 7, 4 };

	assert_true(mean_of(values, 8) == 5);
	assert_between(variance_of(values, 8), 4.5714, 4.5715);
	assert_true(variance_of(values, 1) == 0);
	assert_true(median_of(values, 8) == 4.5);
	assert_true(median_of(values, 3) == 4);
}

static double normal(uint64_t *seed)
{
	double a = (random_next(seed) >> 11) * 0x1p-53, b = (random_next(seed) >> 11) * 0x1p-53;

	return sqrt(-2 * log1p(-a)) * cos(2 * M_PI * b);
}

struct world {
	size_t runs;
	double machine_noise, row_noise; // As shares of the cost.
	double first_row, other_rows; // Their cost after, as a multiple of that before.
};

struct rates {
	double first_slower, others_changed, total_slower, total_changed, all_covered;
};

static void simulate_once(const struct world *world, uint64_t *seed, struct rates *counts)
{
	struct experiment experiment = { { world->runs, world->runs },
					 { 1, 1 },
					 .can_confirm = world->runs >= RUNS_FOR_A_VERDICT };
	double costs[ROWS * 2 * MOST_RUNS], totals[2 * MOST_RUNS] = { 0 };
	struct change changes[ROWS];
	bool others_changed = false, all_covered = true;

	for (size_t run = 0; run < 2 * world->runs; run++) {
		double pace = 1 + world->machine_noise * normal(seed);

		for (size_t row = 0; row < ROWS; row++) {
			double factor = run < world->runs ? 1
					: row		  ? world->other_rows
							  : world->first_row;
			double truth = 300.0 / (row + 1) * factor * pace *
				       (1 + world->row_noise * normal(seed));

			costs[row * 2 * world->runs + run] =
				fmax(0, round(truth + sqrt(truth) * normal(seed)));
			totals[run] += truth;
		}
	}
	significance_of_rows(&experiment, costs, ROWS, changes);
	for (size_t row = 0; row < ROWS; row++) {
		double truth =
			300.0 / (row + 1) * ((row ? world->other_rows : world->first_row) - 1);

		others_changed |= row && changes[row].verdict >= VERDICT_SLOWER;
		all_covered &= changes[row].low <= truth && truth <= changes[row].high;
		assert_true(changes[row].low <= changes[row].change &&
			    changes[row].change <= changes[row].high);
	}
	enum verdict total = significance_of_total(&experiment, totals, 1).verdict;

	counts->first_slower += (changes[0].verdict == VERDICT_SLOWER) / (double)TRIALS;
	counts->others_changed += others_changed / (double)TRIALS;
	counts->total_slower += (total == VERDICT_SLOWER) / (double)TRIALS;
	counts->total_changed += (total >= VERDICT_SLOWER) / (double)TRIALS;
	counts->all_covered += all_covered / (double)TRIALS;
}

static struct rates simulate(struct world world)
{
	struct rates rates = { 0 };
	uint64_t seed = 6;

	for (int trial = 0; trial < TRIALS; trial++)
		simulate_once(&world, &seed, &rates);
	return rates;
}

TEST(an_unchanged_program_rarely_raises_an_alarm)
{
	for (size_t runs = 3; runs <= MOST_RUNS; runs += 2) {
		for (int noise = 0; noise <= 2; noise++) {
			struct rates rates =
				simulate((struct world){ runs, 0.07 * noise, 0.05 * noise, 1, 1 });

			assert_between(rates.first_slower + rates.others_changed +
					       rates.total_changed,
				       0, 0.05);
			assert_between(rates.all_covered, 0.95, 1.001);
		}
	}
}

TEST(a_slower_function_is_found_on_a_noisy_machine_and_blames_no_other)
{
	struct rates rates = simulate((struct world){ 5, 0.1, 0.02, 1.5, 1 });

	assert_between(rates.first_slower, 0.7, 1.001);
	assert_between(rates.others_changed, 0, 0.05);
	assert_between(rates.all_covered, 0.95, 1.001);
}

TEST(a_slowdown_of_everything_shows_in_the_total)
{
	assert_between(simulate((struct world){ 5, 0.02, 0.02, 1.15, 1.15 }).total_slower, 0.95,
		       1.001);
}

TEST(the_one_unchanged_function_is_not_called_faster)
{
	assert_between(simulate((struct world){ 5, 0.02, 0.02, 1, 2 }).all_covered, 0.95, 1.001);
}

TEST(two_runs_earn_no_verdict)
{
	struct rates rates = simulate((struct world){ 2, 0, 0, 3, 3 });

	assert_true(rates.first_slower + rates.others_changed + rates.total_changed == 0);
}

// Pairs of runs on a machine whose speed varies by 15%, but by only `noise` within a pair.
struct paired_world {
	double noise, change; // The change is all in the first row, which is a fifth of the total.
	double gate; // A percentage, or negative.
	size_t budget; // In pairs.
};

static void add_pair(const struct paired_world *world, uint64_t *seed, double costs[SIDES][ROWS])
{
	double machine = 1 + 0.15 * normal(seed);

	for (enum side side = BEFORE; side < SIDES; side++) {
		double speed = machine * (1 + world->noise / M_SQRT2 * normal(seed));

		for (size_t row = 0; row < ROWS; row++) {
			double cost = row ? 1600.0 / (ROWS - 1) : 400 + side * 2000 * world->change;

			costs[side][row] = cost * speed;
		}
	}
}

// Adds pairs until the stopping rule is met, as `compare` does.
static void simulate_comparison(const struct paired_world *world, uint64_t *seed,
				struct rates *counts)
{
	struct stopping_rule rule = { world->gate >= 0, .precision = -1 };
	struct experiment experiment = { .period = { 1, 1 },
					 .can_confirm = true,
					 .is_paired = true };
	AUTO(free) double(*pairs)[SIDES][ROWS] = mem_array(world->budget, sizeof(*pairs));
	AUTO(free) double *costs = mem_array(world->budget * SIDES * ROWS, sizeof(*costs));
	struct interim_result result = { .has_changed_row = true };
	struct change rows[ROWS];
	size_t n;

	do {
		add_pair(world, seed, pairs[result.pairs]);
		n = experiment.runs[BEFORE] = experiment.runs[AFTER] = ++result.pairs;
		if (n < RUNS_FOR_A_VERDICT)
			continue;
		for (size_t run = 0; run < SIDES * n; run++)
			costs[run] = ROWS * mean_of(pairs[run % n][run / n], ROWS);
		result.total = significance_of_total(&experiment, costs, 1);

		double limit = result.total.before * world->gate / 100;

		result.gate = result.total.verdict == VERDICT_SLOWER && result.total.change > limit
				      ? GATE_FAILED
			      : result.total.high < limit ? GATE_PASSED
							  : GATE_UNDECIDED;
	} while (n < world->budget && !stopping_rule_is_met(&rule, &result));

	for (size_t i = 0; i < SIDES * n * ROWS; i++) {
		double cost = pairs[i % n][i / n % SIDES][i / n / SIDES];

		costs[i] = round(cost + sqrt(fabs(cost)) * normal(seed));
	}
	significance_of_rows(&experiment, costs, ROWS, rows);

	double truth = result.total.before * world->change;
	bool others_changed = false;

	for (size_t row = world->change != 0; row < ROWS; row++)
		others_changed |= change_is_confirmed(&rows[row]);
	counts->first_slower += (rows[0].verdict == VERDICT_SLOWER) / (double)TRIALS;
	counts->others_changed += others_changed / (double)TRIALS;
	counts->total_slower += (result.total.verdict == VERDICT_SLOWER) / (double)TRIALS;
	counts->total_changed += change_is_confirmed(&result.total) / (double)TRIALS;
	counts->all_covered +=
		(result.total.low <= truth && truth <= result.total.high) / (double)TRIALS;
}

static struct rates simulate_comparisons(struct paired_world world)
{
	struct rates rates = { 0 };
	uint64_t seed = 5;

	for (int trial = 0; trial < TRIALS; trial++)
		simulate_comparison(&world, &seed, &rates);
	return rates;
}

TEST(stopping_early_keeps_false_alarms_under_one_in_twenty)
{
	const struct paired_world worlds[] = {
		{ .noise = 0.004, .gate = -1, .budget = 28 },
		{ .noise = 0.012, .gate = -1, .budget = 28 },
		{ .noise = 0.03, .gate = -1, .budget = 80 },
		{ .noise = 0.012, .gate = 0.01, .budget = 60 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(worlds); i++) {
		struct rates rates = simulate_comparisons(worlds[i]);
		// A gate that passes with "faster" has raised no alarm.
		double alarms = worlds[i].gate < 0 ? rates.total_changed : rates.total_slower;

		assert_between(alarms + rates.others_changed, 0, 0.05);
	}
}

TEST(pairs_find_a_small_change_on_a_noisy_machine)
{
	struct rates three = simulate_comparisons((struct paired_world){ 0.012, 0.03, -1, 28 });
	struct rates one = simulate_comparisons((struct paired_world){ 0.012, 0.01, -1, 28 });

	assert_between(three.total_slower, 0.99, 1.01);
	assert_between(three.first_slower, 0.9, 1.01);
	assert_between(one.total_slower, 0.75, 1.01);
	assert_between(fmin(one.all_covered, three.all_covered), 0.95, 1.01);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(critical_values_match_the_tables),
		IN_SCRATCH(sample_statistics),
		IN_SCRATCH(an_unchanged_program_rarely_raises_an_alarm),
		IN_SCRATCH(a_slower_function_is_found_on_a_noisy_machine_and_blames_no_other),
		IN_SCRATCH(a_slowdown_of_everything_shows_in_the_total),
		IN_SCRATCH(the_one_unchanged_function_is_not_called_faster),
		IN_SCRATCH(two_runs_earn_no_verdict),
		IN_SCRATCH(stopping_early_keeps_false_alarms_under_one_in_twenty),
		IN_SCRATCH(pairs_find_a_small_change_on_a_noisy_machine),
	};

	return RUN_TESTS(tests, argc, argv);
}
