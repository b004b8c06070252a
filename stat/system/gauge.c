#include "stat/system/gauge.h"

#include <math.h>
#include <unistd.h>

#include "base/file.h"

// resctrl may write "Unavailable" in place of a number, which spoils the intervals on both sides.
void gauge_poll(struct gauge *gauge)
{
	long earlier = gauge->number;

	gauge->number = file_read_number(gauge->path, -1);
	if (earlier < 0 || gauge->number < 0) {
		gauge->pending = NAN;
		return;
	}
	long rise = gauge->number - earlier;

	// Without a range, a fall means that the counter was reset.
	if (rise < 0)
		rise += gauge->range;
	gauge->pending += rise < 0 ? NAN : (double)rise;
}

// The rate while it ran allows both for taking turns and for being read a little after the others.
static double take_event(struct gauge *gauge, uint64_t elapsed)
{
	struct counter_reading earlier = gauge->reading, now;

	if (gauge->fd < 0 || read(gauge->fd, &now, sizeof(now)) != sizeof(now))
		return NAN;
	gauge->reading = now;

	uint64_t running = now.running - earlier.running;

	gauge->has_taken_turns |= running < now.enabled - earlier.enabled;
	if (!running)
		return NAN;
	if (gauge->kind == GAUGE_LEVEL_EVENT)
		return (double)(int64_t)now.value;
	return (double)(now.value - earlier.value) / running * elapsed;
}

static double take_rise(struct gauge *gauge)
{
	gauge_poll(gauge);

	double rise = gauge->pending;

	gauge->pending = 0;
	return rise;
}

double gauge_take(struct gauge *gauge, uint64_t elapsed)
{
	switch (gauge->kind) {
	case GAUGE_EVENT:
	case GAUGE_LEVEL_EVENT:
		return take_event(gauge, elapsed) * gauge->weight;
	case GAUGE_RISING_FILE:
		return take_rise(gauge) * gauge->weight;
	case GAUGE_LEVEL_FILE:
		gauge->number = file_read_number(gauge->path, -1);
		return gauge->number < 0 ? NAN : gauge->number * gauge->weight;
	default:
		return gauge->weight;
	}
}

void gauge_deinit(struct gauge *gauge)
{
	if (gauge->kind == GAUGE_EVENT || gauge->kind == GAUGE_LEVEL_EVENT)
		fd_close(&gauge->fd);
	free(TAKE(gauge->path));
}
