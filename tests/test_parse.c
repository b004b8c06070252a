// tests/test_parse.c: quantities with units.
#include <inttypes.h>

#include "base/clock.h"
#include "base/parse.h"
#include "tests/support/harness.h"

enum {
	ROUNDS = 2000
};

#define REFUSED UINT64_MAX

struct unit {
	const char *name;
	uint64_t factor;
};

typedef bool parser(const char *text, uint64_t *out);

static bool parse_milliseconds(const char *text, uint64_t *out)
{
	return parse_time(text, NS_PER_MS, out);
}

static uint64_t value_of(parser *parse, const char *text)
{
	uint64_t value;

	return parse(text, &value) ? value : REFUSED;
}

// Any whole number of any unit is exact, or refused if it is too large; so are thousandths.
static void check_units(parser *parse, const struct unit *units, size_t count)
{
	uint64_t seed = 1;

	for (int i = 0; i < ROUNDS; i++) {
		const struct unit *unit = &units[i % count];
		uint64_t shift = random_next(&seed) % 64, number = random_next(&seed) >> shift;
		uint64_t small = number % 1000000;
		AUTO(free) char *whole = mem_printf("%" PRIu64 "%s", number, unit->name);
		AUTO(free) char *fraction = mem_printf("%.3f%s", small / 1000.0, unit->name);

		assert_int_equal(value_of(parse, whole), number <= INT64_MAX / unit->factor
								 ? number * unit->factor
								 : REFUSED);
		if (unit->factor % 1000 == 0)
			assert_int_equal(value_of(parse, fraction), unit->factor / 1000 * small);
	}
}

static void check_refused(parser *parse, const char *texts)
{
	AUTO(free) char *all = mem_printf("|-1|nan|inf|1e99|1x|1 |1..2|%s", texts);

	for (char *rest = all, *text; (text = strsep(&rest, "|"));) {
		if (value_of(parse, text) != REFUSED)
			fail_msg("'%s' was taken", text);
	}
}

TEST(amounts_and_rates_go_by_thousands)
{
	static const struct unit counts[] = {
		{ "", 1 }, { "k", 1000 }, { "K", 1000 }, { "M", 1000000 }, { "G", 1000000000 },
	};
	static const struct unit rates[] = {
		{ "", 1 }, { "Hz", 1 }, { "k", 1000 }, { "kHz", 1000 }, { "khz", 1000 },
	};

	check_units(parse_amount, counts, ARRAY_SIZE(counts));
	check_units(parse_rate, rates, ARRAY_SIZE(rates));
	check_refused(parse_amount, "k|1.5|1.0001k|1kk|1Hz|1ms");
	check_refused(parse_rate, "Hz|0.5Hz|1Hzk|1s");
}

TEST(sizes_go_by_powers_of_two)
{
	static const struct unit units[] = {
		{ "", 1 },	   { "B", 1 },	       { "k", 1 << 10 }, { "m", 1 << 20 },
		{ "MB", 1 << 20 }, { "MiB", 1 << 20 }, { "G", 1 << 30 },
	};

	check_units(parse_size, units, ARRAY_SIZE(units));
	check_refused(parse_size, "K|1.5|1KK|1iB|1ms");
	assert_int_equal(value_of(parse_size, "1.5M"), 3 << 19);
}

TEST(times_take_units_and_bare_numbers_keep_theirs)
{
	static const struct unit units[] = {
		{ "", NS_PER_MS },
		{ "ns", 1 },
		{ "us", NS_PER_US },
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_SECOND },
		{ "m", 60 * NS_PER_SECOND },
		{ "h", 3600 * NS_PER_SECOND },
		{ "d", 86400 * NS_PER_SECOND },
	};

	check_units(parse_milliseconds, units, ARRAY_SIZE(units));
	check_refused(parse_milliseconds, "s|64M|1m30|1s1m|1s1s|1m-1s|1ss");
	assert_int_equal(value_of(parse_milliseconds, "1m30.5s"), 90500 * NS_PER_MS);
	assert_int_equal(value_of(parse_milliseconds, "1e3"), NS_PER_SECOND);
	assert_int_equal(value_of(parse_milliseconds, ".5"), 500 * NS_PER_US);
}

TEST(a_percent_sign_changes_nothing)
{
	double bare = 0, with_sign = 0;

	assert_true(parse_percent("0.1", &bare) && parse_percent("0.1%", &with_sign));
	assert_true(bare == 0.1 && with_sign == 0.1);
	assert_false(parse_percent("%", &bare) || parse_percent("1%%", &bare) ||
		     parse_percent("-1%", &bare) || parse_percent("nan", &bare));
}

// So that an option such as --keep can take either.
TEST(only_the_minute_is_both_a_time_and_a_size)
{
	static const char letters[] = "0123456789. -%kKmMGBisnuhd";
	uint64_t seed = 2, both = 0;

	for (int i = 0; i < 50 * ROUNDS; i++) {
		char text[6] = "1";

		for (size_t at = 1, length = random_next(&seed) % sizeof(text); at < length; at++)
			text[at] = letters[random_next(&seed) % strlen(letters)];
		if (value_of(parse_size, text) == REFUSED ||
		    value_of(parse_milliseconds, text) == REFUSED)
			continue;
		both++;
		assert_non_null(strchr("0123456789.m", text[strlen(text) - 1]));
	}
	assert_true(both > 0);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(amounts_and_rates_go_by_thousands),
		cmocka_unit_test(sizes_go_by_powers_of_two),
		cmocka_unit_test(times_take_units_and_bare_numbers_keep_theirs),
		cmocka_unit_test(a_percent_sign_changes_nothing),
		cmocka_unit_test(only_the_minute_is_both_a_time_and_a_size),
	};

	return RUN_TESTS(tests, argc, argv);
}
