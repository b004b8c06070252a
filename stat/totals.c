#include "stat/totals.h"

#include <math.h>
#include <sys/param.h>

struct counter_reading counter_reading_since(struct counter_reading now,
					     struct counter_reading earlier,
					     const struct event *event)
{
	uint64_t running = now.running - earlier.running;

	return (struct counter_reading){
		.value = event->is_level ? now.value : now.value - earlier.value,
		.enabled = MAX(now.enabled - MIN(earlier.enabled, now.enabled), running),
		.running = running,
	};
}

void count_add(struct count *count, struct counter_reading reading)
{
	count->readings++;
	count->enabled += reading.enabled;
	count->running += reading.running;
	if (!reading.running) {
		count->unseen += reading.enabled;
		return;
	}
	count->readings_that_ran++;
	count->sum += reading.value * ((double)reading.enabled / reading.running);
}

double count_value(const struct count *count, const struct event *event)
{
	if (!count->running)
		return NAN;
	if (event->is_level)
		return count->sum / count->readings_that_ran * event->scale;
	// A counter that was never scheduled is assumed to have the rate of the others.
	return count->sum * ((double)count->enabled / (count->enabled - count->unseen)) *
	       event->scale;
}

struct totals totals_create(size_t aggregate_count, size_t event_count, uint64_t elapsed)
{
	return (struct totals){ aggregate_count, event_count,
				mem_array(aggregate_count * event_count, sizeof(struct count)),
				elapsed };
}

void totals_deinit(struct totals *totals)
{
	free(TAKE(totals->counts));
}

// Welford's method, which keeps its precision when the values are large and close together.
void average_add(struct average *average, double value)
{
	double step = value - average->mean;

	average->runs++;
	average->mean += step / average->runs;
	average->squares += step * (value - average->mean);
}

double average_error(const struct average *average)
{
	unsigned runs = average->runs;

	return runs > 1 ? sqrt(average->squares / (runs - 1) / runs) : 0;
}

double average_spread(const struct average *average)
{
	if (!average->mean || isnan(average->mean))
		return 0;
	return 100 * average_error(average) / fabs(average->mean);
}
