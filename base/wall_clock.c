#include "base/wall_clock.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/text.h"

static bool parse_age(const char *text, uint64_t now, uint64_t *out)
{
	AUTO(free) char *length = mem_strdup(text + (*text == '-'));
	uint64_t age;

	if (text_ends_with(length, " ago"))
		*strrchr(length, ' ') = '\0';
	// A bare number could be a year, an hour or seconds since 1970.
	if (!*length || !isalpha((unsigned char)length[strlen(length) - 1]) ||
	    !parse_time(length, 1, &age))
		return false;
	*out = now - MIN(now, age);
	return true;
}

// HH:MM, then perhaps seconds and a fraction. Returns what follows, or NULL.
static const char *read_time_of_day(const char *text, struct tm *time, uint64_t *fraction)
{
	const char *rest = strptime(text, "%H:%M", time);

	if (!rest || *rest != ':')
		return rest;
	rest = strptime(rest, ":%S", time);
	if (!rest || *rest != '.')
		return rest;
	for (uint64_t unit = NS_PER_SECOND / 10; isdigit((unsigned char)*++rest); unit /= 10)
		*fraction += (*rest - '0') * unit;
	return rest;
}

// -1 for a day that its month lacks, or a zone that is none.
static time_t seconds_of(struct tm time, const char *zone)
{
	struct tm offset = { 0 };
	const char *rest = *zone ? strptime(zone, " %z", &offset) : zone;
	int day = time.tm_mday;

	time.tm_isdst = -1;
	time_t seconds = *zone ? timegm(&time) - offset.tm_gmtoff : mktime(&time);

	return rest && !*rest && time.tm_mday == day ? seconds : -1;
}

static bool parse_calendar(const char *text, uint64_t now, uint64_t *out)
{
	struct tm time = { 0 };
	uint64_t fraction = 0;
	const char *rest = strptime(text, "%Y-%m-%d", &time);
	time_t seconds = -1, today = now / NS_PER_SECOND;

	if (rest) {
		if (*rest == ' ' || toupper((unsigned char)*rest) == 'T')
			rest = read_time_of_day(rest + 1, &time, &fraction);
		seconds = rest ? seconds_of(time, rest) : -1;
	} else if ((rest = read_time_of_day(text, &time, &fraction))) {
		struct tm date;

		// In another zone it may be tomorrow already, or still yesterday.
		for (int days_back = -1; days_back <= 2; days_back++) {
			localtime_r(&today, &date);
			date.tm_mday -= days_back;
			timegm(&date);
			date.tm_hour = time.tm_hour;
			date.tm_min = time.tm_min;
			date.tm_sec = time.tm_sec;
			if ((seconds = seconds_of(date, rest)) <= today)
				break;
		}
	}
	*out = seconds * NS_PER_SECOND + fraction;
	return seconds >= 0 && (uint64_t)seconds < INT64_MAX / NS_PER_SECOND;
}

bool wall_clock_parse(const char *text, uint64_t now, uint64_t *out)
{
	if (strcasecmp(text, "now") == 0) {
		*out = now;
		return true;
	}
	if (*text == '@')
		return parse_time(text + 1, NS_PER_SECOND, out);
	return parse_age(text, now, out) || parse_calendar(text, now, out);
}

struct quantity wall_clock_text(uint64_t time)
{
	time_t seconds = time / NS_PER_SECOND;
	struct quantity result;

	strftime(result.text, sizeof(result.text), "%F %T",
		 localtime_r(&seconds, &(struct tm){ 0 }));
	return result;
}
