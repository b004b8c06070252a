#include "base/parse.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// Returns what follows the digits, or NULL.
static const char *take_digits(const char *text, uint64_t *out)
{
	char *end;

	*out = strtoull(text, &end, 10); // UINT64_MAX if it overflows.
	return isdigit((unsigned char)*text) && *out <= INT64_MAX ? end : NULL;
}

bool parse_count(const char *text, uint64_t *out)
{
	const char *rest = take_digits(text, out);

	return rest && !*rest;
}

bool parse_size(const char *text, uint64_t *bytes)
{
	static const char units[] = "BKMG"; // Each is 1024 times the one before.
	const char *suffix = take_digits(text, bytes);

	if (!suffix || strlen(suffix) > 1)
		return false;
	const char *unit = *suffix ? strchr(units, toupper((unsigned char)*suffix)) : units;

	if (!unit)
		return false;
	unsigned shift = 10 * (unit - units);

	if (*bytes > (uint64_t)INT64_MAX >> shift)
		return false;
	*bytes <<= shift;
	return true;
}
