#include "base/ranges.h"

#include <ctype.h>

// Returns what follows the number, or NULL.
static const char *parse_number(const char *text, uint32_t *out)
{
	char *end;
	unsigned long long number = strtoull(text, &end, 10);

	*out = number;
	return isdigit((unsigned char)*text) && number <= INT32_MAX ? end : NULL;
}

struct error *ranges_parse(range_list *ranges, const char *text)
{
	for (const char *at = text;; at++) {
		struct range range;

		at = parse_number(at, &range.first);
		range.last = range.first;
		if (at && *at == '-')
			at = parse_number(at + 1, &range.last);
		if (!at || (*at && *at != ',') || range.last < range.first)
			return error_usage("'%s' is not a list of numbers such as 0,2-3", text);
		vector_push(ranges, range);
		if (!*at)
			return NULL;
	}
}

bool ranges_allow(const range_list *ranges, uint32_t number)
{
	vector_each (range, ranges) {
		if (number >= range->first && number <= range->last)
			return true;
	}
	return !ranges->count;
}
