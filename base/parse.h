// base/parse.h: reads numbers and quantities as users type them; base/units.h prints them.
//
// Each parser takes the whole text, and returns false if it is malformed or above INT64_MAX. The
// caller words the error, because only it knows where the text came from.
#pragma once

#include "base/guard.h"

MUST_USE bool parse_count(const char *text, uint64_t *out); // Decimal digits only.
MUST_USE bool parse_size(const char *text, uint64_t *bytes); // 4096, 4096B, 512K, 8m, 2G
