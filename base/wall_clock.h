// base/wall_clock.h: instants as people type and read them. All are nanoseconds since 1970.
#pragma once

#include "base/guard.h"
#include "base/units.h"

// From `since` up to, but not including, `until`. A 0 leaves that end open.
struct wall_span {
	uint64_t since, until;
};

// An age (10m, 1h30m ago), the latest such time of day (14:05, 14:05:30), a date with or without a
// time (2026-03-14 09:26), seconds since 1970 (@1773480413), or `now`. Times are local unless they
// end in Z or an offset.
MUST_USE bool wall_clock_parse(const char *text, uint64_t now, uint64_t *out);
struct quantity wall_clock_text(uint64_t time); // 2026-03-14 09:26:53, in local time.
