// stat/system/sensor.h: one number that the kernel keeps, in a perf event or in a file.
#pragma once

#include "stat/totals.h"

enum sensor_kind {
	SENSOR_EVENT,
	SENSOR_LEVEL_EVENT,
	SENSOR_RISING_FILE,
	SENSOR_LEVEL_FILE,
	SENSOR_CONSTANT, // Always its weight.
};

struct sensor {
	enum sensor_kind kind;
	double weight; // What one count is worth.
	int fd; // Of an event. Negative if it could not be opened.
	char *path;
	long range; // Where a rising file wraps, or 0.

	struct counter_reading reading; // An event's last.
	long number; // A file's last. Negative if it held none.
	double pending; // What a file has risen by since the last sensor_take.
	bool was_multiplexed; // It shared a counter with other events, so its values are estimates.
};

// A file that wraps needs this more often than it wraps.
void sensor_poll(struct sensor *sensor);
// A level, or the rise in the `elapsed` nanoseconds since the last call. NAN if it is not known.
double sensor_take(struct sensor *sensor, uint64_t elapsed);
void sensor_deinit(struct sensor *sensor);
