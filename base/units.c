#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/guard.h"

struct quantity units_count(uint64_t count)
{
	struct quantity result = { 0 };
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
	char *out = result.text;

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return result;
}

// Three significant digits, in the largest unit that keeps a whole part.
static struct quantity scaled(double value, double step, const char *const *units, size_t count)
{
	struct quantity result;
	size_t unit = 0;

	for (; fabs(value) >= step - 0.5 && unit + 1 < count; unit++)
		value /= step;
	int decimals = !unit || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;

	snprintf(result.text, sizeof(result.text), "%.*f %s", decimals, value, units[unit]);
	return result;
}

struct quantity units_duration(double nanoseconds)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };

	return scaled(nanoseconds, 1000, units, ARRAY_SIZE(units));
}

struct quantity units_size(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };

	return scaled(bytes, 1024, units, ARRAY_SIZE(units));
}

struct quantity units_in(const char *unit, double amount)
{
	uint64_t whole = fmin(amount + 0.5, 0x1p63);

	if (strcmp(unit, "ns") == 0)
		return units_duration(amount);
	return strcmp(unit, "bytes") == 0 ? units_size(whole) : units_count(whole);
}

struct quantity units_percent(double percent)
{
	struct quantity result;

	snprintf(result.text, sizeof(result.text), "%.2f%%", percent);
	return result;
}

struct quantity units_real(double number)
{
	struct quantity result;
	bool is_long = fabs(number) >= 1e9 && fabs(number) <= 0x1p53;

	snprintf(result.text, sizeof(result.text), is_long ? "%.0f" : "%.10g", number);
	return result;
}

struct quantity units_share(uint64_t part, uint64_t whole)
{
	struct quantity result;

	if (!part)
		return (struct quantity){ "0%" };
	if (part >= whole)
		return (struct quantity){ "100%" };
	double percent = 100.0 * part / whole;

	if (percent < 0.05)
		return (struct quantity){ "<0.1%" };
	snprintf(result.text, sizeof(result.text), "%.1f%%", fmin(percent, 99.9));
	return result;
}
