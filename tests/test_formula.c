// Formulas, and the group files that hold them.
#include <math.h>

#include "metrics/file.h"
#include "tests/support/harness.h"

static char name_a[] = "a", name_order[] = "order", name_gone[] = "gone";
static char *const names[] = { name_a, name_order, name_gone };
static const double named_values[] = { 6, 2, NAN };

static struct error *parse(const char *text, struct formula *out)
{
	return formula_parse(text, names, ARRAY_SIZE(names), out);
}

static double value_of(const char *text)
{
	SCOPED(formula_deinit) struct formula formula = { 0 };

	assert_no_error(parse(text, &formula));
	return formula_evaluate(&formula, named_values);
}

static void assert_value(const char *text, double expected)
{
	if (value_of(text) != expected)
		fail_msg("%s is %g, not %g", text, value_of(text), expected);
}

TEST(follows_the_rules_of_arithmetic)
{
	assert_value("1 + 2 * 3", 7);
	assert_value("(1+2)*3", 9);
	assert_value("a - order - 1", 3);
	assert_value("A / Order / 3", 1);
	assert_value("-a * -.5e1", 30);
	assert_value("min(a, order) + MAX(a, 7)", 9);
	assert_value("a > 5 and order < 2 or 1 + 1 > 1", 1);
	assert_value("a > 5 and order < 2", 0);
	assert_value("if(a > 1, order, gone) + if(0, gone, 1)", 3);
}

TEST(never_makes_a_number_of_the_unknown)
{
	const char *const texts[] = { "gone * 0",    "a / 0",	       "0 / 0",
				      "1 / (1 / 0)", "max(0, gone)",   "min(gone, 1)",
				      "gone > 1",    "if(gone, 1, 1)", "1 / (1e300 * 1e300)" };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_true(isnan(value_of(texts[i])));
}

static const char *nest(const char *open, unsigned depth, const char *close)
{
	const char *text = "1";

	while (depth--)
		text = until_test_ends(mem_printf("%s%s%s", open, text, close));
	return text;
}

TEST(bounds_depth_but_not_length)
{
	struct formula formula = { 0 };

	cap_resources();
	assert_value(nest("if(0, 0, ", MAX_FORMULA_DEPTH - 1, ")"), 1);
	assert_value(nest("", 1000, "+1"), 1001);
	assert_error(parse(nest("(", MAX_FORMULA_DEPTH, ")"), &formula), "nests more than 32");
	assert_error(parse(nest("-", 1000, ""), &formula), "nests more than 32");
}

static struct error *read_text(const char *text, const char *family, struct metric_file *out)
{
	struct bytes content = { (const uint8_t *)text, strlen(text) };

	return metric_file_parse("my.group", content, (struct metric_machine){ .family = family },
				 out);
}

static double first_metric(const char *text, const char *family)
{
	SCOPED(metric_file_deinit) struct metric_file file = { 0 };
	double value = NAN;

	assert_no_error(read_text(text, family, &file));
	assert_int_equal(file.formulas.metrics.count, 1);
	formula_set_evaluate(&file.formulas, (double[]){ 10 }, 2, &value);
	return value;
}

TEST(keeps_the_lines_of_one_family)
{
	const char *text = "event n = cs\nfor other\nlet k = 1\nfor zen3, zen4\nlet k = 2\n"
			   "for all\nmetric m \"#\" /s = k * n / elapsed # A comment\n";

	assert_true(first_metric(text, NULL) == 5);
	assert_true(first_metric(text, "skylake") == 5);
	assert_true(first_metric(text, "zen4") == 10);
}

TEST(reads_what_other_editors_save)
{
	assert_true(first_metric("\xef\xbb\xbf"
				 "EVENT N=CS \r\n\r\n\tFor ZEN4\r\nMetric\tM \"M\"%=n/Elapsed",
				 "zen4") == 5);
	assert_true(first_metric("# CR\revent\xc2\xa0n = cs\rmetric m \"M\" = n\r", NULL) == 10);

	SCOPED(metric_file_deinit) struct metric_file file = { 0 };

	assert_no_error(read_text("summary one\xc2\xa0space\r\n", NULL, &file));
	assert_string_equal(file.summary, "one space");
}

static void assert_refused(const char *text, const char *message)
{
	SCOPED(metric_file_deinit) struct metric_file file = { 0 };

	assert_error(read_text(text, NULL, &file), message);
}

TEST(errors_give_file_line_and_cause)
{
	assert_refused("event faults = cs\n\nlet x = fualts",
		       "my.group:3: unknown name 'fualts'; did you mean 'faults'?");
	assert_refused("let x = x", "my.group:1: unknown name 'x'");
	assert_refused("let x = 1\nlet X = 2", "my.group:2: 'X' is already defined");
	assert_refused("let x = (1", "my.group:1: expected ')' at the end");
	assert_refused("let x = 1,5", "expected an operator at ',5'");
	assert_refused("let x = min(1)", "min takes 2 values");
	assert_refused("let if = 1", "has a meaning in formulas");
	assert_refused("\nfor skylak", "my.group:2: unknown CPU family 'skylak'; did you mean");
	assert_refused("metrc x", "did you mean 'metric'?");
	assert_refused("metric x = 1", "expected words between two \"");
	assert_refused("event x =", "expected an event");
	assert_refused(until_test_ends(mem_printf("%*s", MAX_METRIC_FILE + 1, "")), "at most");
}

TEST(bad_gauge_lines_are_explained)
{
	static const char *const words[] = { " ", " ", "=", "or", "+", "{", "}", ",", "a", "box" };
	uint64_t seed = 1;
	unsigned accepted = 0;

	assert_refused("gauge a = cs", "put a `needs` line first");
	assert_refused("needs x\nevent a = cs", "my.group:2: a group with `needs`");
	assert_refused("needs x\ngauge a socket = cs", "at 'socket'");
	assert_refused("needs x\ngauge a = cs or", "expected a source");
	assert_refused("needs x\ngauge a = p/e={1, 2}/", "no end");
	for (int round = 0; round < 5000; round++) {
		SCOPED(metric_file_deinit) struct metric_file file = { 0 };
		char text[128] = "needs x\ngauge g =", *end = text + strlen(text);

		for (uint64_t left = random_next(&seed) % 12; left; left--)
			end = stpcpy(end, words[random_next(&seed) % ARRAY_SIZE(words)]);

		struct error *err = read_text(text, NULL, &file);

		accepted += !err;
		if (err)
			assert_error(err, "my.group:2: ");
	}
	assert_in_range(accepted, 100, 4900);
}

// A file is refused with its line, or gives only finite and unknown values.
TEST(survives_mutated_files)
{
	static const char original[] = "event n = cs\nfor zen4 other\nset\nlet k = -(n + 1) / 2\n"
				       "metric m \"M\" % = if(k > 0 and n, min(k, 1e3), n / k)\n"
				       "verdict \"V\" = m < 9\n";
	static const char marks[] = "()\"=,#\n -/0e9nk\r\xff";
	uint64_t seed = 9;
	unsigned accepted = 0;

	for (int round = 0; round < 5000; round++) {
		SCOPED(metric_file_deinit) struct metric_file file = { 0 };
		AUTO(free) char *text = mem_strdup(original);
		double counts[4] = { 3, 3, 3, 3 }, values[4] = { 0 };

		for (int edit = 0; edit <= round % 3; edit++) {
			size_t at = random_next(&seed) % strlen(original);

			text[at] = marks[random_next(&seed) % strlen(marks)];
		}
		struct error *err = read_text(text, NULL, &file);

		if (err) {
			assert_error(err, "my.group:");
			continue;
		}
		formula_set_evaluate(&file.formulas, counts, 1, values);
		assert_false(isinf(values[0]));
		accepted++;
	}
	assert_between(accepted, 100, 2500);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(follows_the_rules_of_arithmetic),
		IN_SCRATCH(never_makes_a_number_of_the_unknown),
		IN_SCRATCH(bounds_depth_but_not_length),
		IN_SCRATCH(keeps_the_lines_of_one_family),
		IN_SCRATCH(reads_what_other_editors_save),
		IN_SCRATCH(errors_give_file_line_and_cause),
		IN_SCRATCH(bad_gauge_lines_are_explained),
		IN_SCRATCH(survives_mutated_files),
	};

	return RUN_TESTS(tests, argc, argv);
}
