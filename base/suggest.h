// base/suggest.h: finds the valid word nearest to a mistyped one.
//
//	struct suggestion nearest = { .typed = word };
//	suggestion_offer(&nearest, "record"); ...
#pragma once

#include "base/error.h"

struct suggestion {
	const char *typed;
	const char *best; // The nearest candidate, borrowed; NULL if none is near enough.
	size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

// "unknown WHAT 'TYPED'; did you mean 'BEST'?", or with nothing near, "...; OTHERWISE".
MUST_USE struct error *suggestion_error(const struct suggestion *suggestion, const char *what,
					const char *otherwise);
