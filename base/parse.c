#include "base/parse.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

#define NS_PER_MINUTE (60 * NS_PER_SECOND)
#define NS_PER_HOUR (60 * NS_PER_MINUTE)

static const struct {
	const char *name;
	uint64_t nanoseconds;
} time_units[] = {
	{ "ns", 1 },
	{ "us", NS_PER_US },
	{ "µs", NS_PER_US },
	{ "ms", NS_PER_MS },
	{ "s", NS_PER_SECOND },
	{ "sec", NS_PER_SECOND },
	{ "m", NS_PER_MINUTE },
	{ "min", NS_PER_MINUTE },
	{ "h", NS_PER_HOUR },
	{ "d", 24 * NS_PER_HOUR },
};

// Moves *text to the number's unit. A long double holds every 64-bit integer exactly.
static bool take_number(const char **text, long double *out)
{
	char *end;

	*out = strtold(*text, &end);
	if (end == *text || !(*out >= 0 && *out <= INT64_MAX))
		return false;
	*text = end;
	return true;
}

// Moves *text past a K, M, G or T in either case, and returns the power of `base` that it means.
static uint64_t take_prefix(const char **text, uint64_t base)
{
	uint64_t factor = 1;

	for (const char *prefix = "KMGT"; *prefix; prefix++) {
		factor *= base;
		if (toupper((unsigned char)**text) == *prefix) {
			++*text;
			return factor;
		}
	}
	return 1;
}

static bool round_to_integer(long double value, uint64_t *out)
{
	if (value > INT64_MAX)
		return false;
	*out = roundl(value);
	return true;
}

static bool parse_whole(const char *text, const char *unit, uint64_t *out)
{
	long double number;

	if (!take_number(&text, &number))
		return false;
	number *= take_prefix(&text, 1000);
	// Binary fractions make 1.001k miss 1001 by a hair.
	return (!*text || strcasecmp(text, unit) == 0) && round_to_integer(number, out) &&
	       fabsl(number - *out) <= number * 1e-18L;
}

bool parse_count(const char *text, uint64_t *out)
{
	return !text[strspn(text, "0123456789")] && parse_whole(text, "", out);
}

bool parse_amount(const char *text, uint64_t *out)
{
	return parse_whole(text, "", out);
}

bool parse_rate(const char *text, uint64_t *hertz)
{
	return parse_whole(text, "Hz", hertz);
}

bool parse_size(const char *text, uint64_t *bytes)
{
	long double number;

	if (isspace((unsigned char)*text) || !take_number(&text, &number))
		return false;
	uint64_t factor = take_prefix(&text, 1024);

	if (factor == 1 && number != roundl(number))
		return false;
	return (!*text || strcasecmp(text, "B") == 0 ||
		(factor > 1 && strcasecmp(text, "iB") == 0)) &&
	       round_to_integer(number * factor, bytes);
}

// Moves *text past a unit of time, and returns its length in nanoseconds, or 0 if there is none.
static uint64_t take_time_unit(const char **text)
{
	size_t length = strcspn(*text, "0123456789.");

	for (size_t i = 0; i < ARRAY_SIZE(time_units); i++) {
		const char *name = time_units[i].name;

		if (strlen(name) == length && memcmp(*text, name, length) == 0) {
			*text += length;
			return time_units[i].nanoseconds;
		}
	}
	return 0;
}

bool parse_time(const char *text, uint64_t bare_unit, uint64_t *nanoseconds)
{
	long double sum = 0, number;

	// The units must fall, as in 1h30m, and only a lone number may go without one.
	for (uint64_t previous = UINT64_MAX; take_number(&text, &number);) {
		uint64_t unit =
			!*text && previous == UINT64_MAX ? bare_unit : take_time_unit(&text);

		if (!unit || unit >= previous)
			return false;
		sum += number * unit;
		if (!*text)
			return round_to_integer(sum, nanoseconds);
		previous = unit;
	}
	return false;
}

bool parse_percent(const char *text, double *percent)
{
	long double number;

	if (!take_number(&text, &number))
		return false;
	*percent = (double)number;
	return !*text || strcmp(text, "%") == 0;
}
