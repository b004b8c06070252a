#include "format/folder.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>

#include "base/clock.h"

#define TIME_FORMAT "-%Y%m%dT%H%M%S."
#define NAME_MARGIN (2 * NS_PER_MS) // For rounding in names, and for drift between the clocks.

char *period_name(const struct period *period)
{
	time_t seconds = period->start / NS_PER_SECOND;
	bool is_whole = period->length % NS_PER_SECOND == 0;
	char start[32];

	strftime(start, sizeof(start), TIME_FORMAT, gmtime_r(&seconds, &(struct tm){ 0 }));
	return mem_printf("%010" PRIu64 "%s%03" PRIu64 "Z-%" PRIu64 "%s.data", period->number,
			  start, period->start % NS_PER_SECOND / NS_PER_MS,
			  howmany(period->length, is_whole ? NS_PER_SECOND : NS_PER_MS),
			  is_whole ? "s" : "ms");
}

// Reads loosely, and then holds the name to what would be written for those numbers.
bool period_parse_name(const char *name, struct period *out)
{
	struct tm start = { 0 };
	char *rest;

	out->number = strtoull(name, &rest, 10);
	if (!(rest = strptime(rest, TIME_FORMAT, &start)))
		return false;
	out->start = timegm(&start) * NS_PER_SECOND + strtoull(rest, &rest, 10) * NS_PER_MS;
	out->length = strtoull(rest + strspn(rest, "Z-"), &rest, 10);
	out->length *= *rest == 'm' ? NS_PER_MS : NS_PER_SECOND;

	AUTO(free) char *expected = period_name(out);

	return strcmp(name, expected) == 0 && (out->number | out->start | out->length) <= INT64_MAX;
}

bool trace_is_being_written(int fd)
{
	if (flock(fd, LOCK_SH | LOCK_NB))
		return errno == EWOULDBLOCK;
	flock(fd, LOCK_UN);
	return false;
}

bool period_overlaps(const struct period *period, uint64_t since, uint64_t until)
{
	return period->start < until &&
	       period->start + period->length > since - MIN(since, NAME_MARGIN);
}
