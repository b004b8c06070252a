#include "record/sources/perf/jitter.h"

#include <math.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "events/event.h"

#define SPREAD 0.08 // To either side of the mean.
// Its multiples, without their whole parts, cover a range more evenly than random numbers do.
#define GOLDEN_RATIO 1.6180339887

enum {
	SAMPLES_PER_CHANGE = 48,
	HIGHEST_FREQUENCY = 50000, // Beyond it, the kernel's shortest period is near.
};

// In a group that is read, the counts are the weights.
bool jitter_suits(const struct perf_event_attr *attr)
{
	return event_counts_nanoseconds(attr) && attr->freq &&
	       attr->sample_freq <= HIGHEST_FREQUENCY && !(attr->sample_type & PERF_SAMPLE_READ);
}

void jitter_add(struct jitter *jitter, const struct channel *channel, uint64_t id)
{
	struct jittered_event *event = intern_item(&jitter->events, id);

	event->index = channel->events.count - 1;
	event->period = NS_PER_SECOND / vector_last(&channel->events)->frequency;
	event->mean_period = event->period;
}

uint64_t jittered_period(uint64_t mean, uint64_t changes)
{
	double position = fmod(0.5 + changes * GOLDEN_RATIO, 1);

	return mean * (1 - SPREAD + 2 * SPREAD * position);
}

static void change_period(struct jittered_event *event, int fd)
{
	uint64_t period = jittered_period(event->mean_period, ++event->changes);

	if (ioctl(fd, PERF_EVENT_IOC_PERIOD, &period))
		return;
	event->changed_at = clock_ns(CLOCK_MONOTONIC);
	event->previous_period = event->period;
	event->period = period;
	event->samples_since_change = 0;
}

// A change restarts the timer, and so drops the time that it had run. If the thread has not been
// running all along, that is half a period on average.
static uint64_t time_dropped(const struct jittered_event *event)
{
	uint64_t gap = event->changed_at - event->sampled_at;

	return gap < event->previous_period ? gap : event->previous_period / 2;
}

void jitter_apply(struct jitter *jitter, const struct channel *channel,
		  struct observation *observed)
{
	uint32_t known = intern_find(&jitter->events, observed->sample.stream_id);

	if (known == INTERN_NONE)
		return;
	struct jittered_event *event = &jitter->events.items[known];
	bool is_since_change = observed->time > event->changed_at;

	observed->sample.period = is_since_change ? event->period : event->previous_period;
	if (is_since_change && !event->samples_since_change)
		observed->sample.period += time_dropped(event);
	event->sampled_at = observed->time;
	if (is_since_change && ++event->samples_since_change == SAMPLES_PER_CHANGE)
		change_period(event, channel->events.items[event->index].fd);
}

void jitter_deinit(struct jitter *jitter)
{
	intern_free(&jitter->events);
}
