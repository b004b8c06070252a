// base/parse.h: reads numbers and quantities as users type them; base/units.h prints them.
//
// Each parser takes the whole text, and returns false if it is malformed, negative or above
// INT64_MAX. A number may have a fraction or an exponent. The caller
// words the error, because only it knows where the text came from.
#pragma once

#include "base/guard.h"

MUST_USE bool parse_count(const char *text, uint64_t *out); // Decimal digits only.
// 1000, 10k, 1.5M, 2G: in powers of 1000. It must come to a whole number.
MUST_USE bool parse_amount(const char *text, uint64_t *out);
// An amount, with or without Hz: 999, 4k, 4kHz.
MUST_USE bool parse_rate(const char *text, uint64_t *hertz);
// 4096, 4096B, 512K, 8m, 1.5G, 64MB, 64MiB: all in powers of 1024.
MUST_USE bool parse_size(const char *text, uint64_t *bytes);
// 250us, 500ms, 1.5s, 2m, 1h30m, 7d. A bare number counts `bare_unit` nanoseconds. Units are in
// lower case, so that 64M is never a time.
MUST_USE bool parse_time(const char *text, uint64_t bare_unit, uint64_t *nanoseconds);
// 3, 0.5%
MUST_USE bool parse_percent(const char *text, double *percent);
