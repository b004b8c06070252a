#include "stat/system/sensor.h"

#include <math.h>
#include <unistd.h>

#include "base/file.h"

// resctrl may give "Unavailable" instead of a number. Both adjacent intervals are then unknown.
void sensor_poll(struct sensor *sensor)
{
	long earlier = sensor->number;

	sensor->number = file_read_number(sensor->path, -1);
	if (earlier < 0 || sensor->number < 0) {
		sensor->pending = NAN;
		return;
	}
	long rise = sensor->number - earlier;

	// Without a range, a fall means that the counter was reset.
	if (rise < 0)
		rise += sensor->range;
	sensor->pending += rise < 0 ? NAN : (double)rise;
}

// Scales the rate while it ran to the whole interval. That corrects for multiplexing, and for being
// read a little after the other sensors.
static double take_event(struct sensor *sensor, uint64_t elapsed)
{
	struct counter_reading earlier = sensor->reading, now;

	if (sensor->fd < 0 || read(sensor->fd, &now, sizeof(now)) != sizeof(now))
		return NAN;
	sensor->reading = now;

	uint64_t running = now.running - earlier.running;

	sensor->was_multiplexed |= running < now.enabled - earlier.enabled;
	if (!running)
		return NAN;
	if (sensor->kind == SENSOR_LEVEL_EVENT)
		return (double)(int64_t)now.value;
	return (double)(now.value - earlier.value) / running * elapsed;
}

static double take_rise(struct sensor *sensor)
{
	sensor_poll(sensor);

	double rise = sensor->pending;

	sensor->pending = 0;
	return rise;
}

double sensor_take(struct sensor *sensor, uint64_t elapsed)
{
	switch (sensor->kind) {
	case SENSOR_EVENT:
	case SENSOR_LEVEL_EVENT:
		return take_event(sensor, elapsed) * sensor->weight;
	case SENSOR_RISING_FILE:
		return take_rise(sensor) * sensor->weight;
	case SENSOR_LEVEL_FILE:
		sensor->number = file_read_number(sensor->path, -1);
		return sensor->number < 0 ? NAN : sensor->number * sensor->weight;
	default:
		return sensor->weight;
	}
}

void sensor_deinit(struct sensor *sensor)
{
	if (sensor->kind == SENSOR_EVENT || sensor->kind == SENSOR_LEVEL_EVENT)
		fd_close(&sensor->fd);
	free(TAKE(sensor->path));
}
