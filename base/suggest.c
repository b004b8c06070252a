#include "base/suggest.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum {
	MAX_WORD = 64
};

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// Insertions, deletions, replacements and swaps of neighbours each count as one.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	uint8_t cost[MAX_WORD + 1][MAX_WORD + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			int replace = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
			int least = MIN(replace, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);

			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				least = MIN(least, cost[i - 2][j - 2] + 1);
			cost[i][j] = least;
		}
	}
	return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	size_t typed_length = strlen(suggestion->typed), length = strlen(candidate);
	size_t allowed = typed_length / 3 + 1;
	size_t distance = SIZE_MAX;

	if (typed_length <= MAX_WORD && length <= MAX_WORD)
		distance = edit_distance(suggestion->typed, typed_length, candidate, length);
	// Part of a longer name is the weakest kind of match.
	if (distance > allowed && typed_length >= 3 && strcasestr(candidate, suggestion->typed))
		distance = allowed;
	if (distance <= allowed && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}

struct error *suggestion_error(const struct suggestion *suggestion, const char *what,
			       const char *otherwise)
{
	struct error *err = error_usage("unknown %s '%s'", what, suggestion->typed);

	if (suggestion->best)
		return error_advise(err, "did you mean '%s'?", suggestion->best);
	return error_advise(err, "%s", otherwise);
}
