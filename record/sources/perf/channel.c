#include "record/sources/perf/channel.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "events/open.h"

// A record takes its time stamp a moment before it appears in the ring.
#define SETTLING_TIME (5 * NS_PER_MS)

enum {
	MAX_GROUP_WORDS = 256,
	SHORTEST_SLEEP_MS = 8,
	LONGEST_SLEEP_MS = 128,
	NOTABLE_BACKLOG = 8 << 20,
};

void channel_deinit(struct channel *channel)
{
	ring_set_destroy(channel->rings);
	vector_each (event, &channel->events)
		fd_close(&event->fd);
	vector_free(&channel->events);
}

int channel_open(struct channel *channel, struct perf_event_attr attr,
		 const struct event_scope *scope, uint32_t tag)
{
	attr.use_clockid = true;
	attr.clockid = CLOCK_MONOTONIC;
	SCOPED(fd_close)
	int fd = scope->is_cgroup
			 ? event_open_in_cgroup(&attr, scope->task, scope->cpu, scope->group)
			 : event_open(&attr, scope->task, scope->cpu, scope->group);

	if (fd < 0 || !ring_set_connect(channel->rings, scope->ring, fd))
		return -1;
	vector_push(&channel->events,
		    (struct channel_event){ fd, attr.read_format, tag, scope->group < 0 });
	return fd_take(&fd);
}

void channel_switch(const struct channel *channel, bool is_on)
{
	vector_each (event, &channel->events) {
		if (event->is_leader)
			ioctl(event->fd, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
}

void channel_pass_on(struct channel *channel, struct observation *observed)
{
	if (observed->kind == OBSERVED_LOSS && observed->loss.kind == LOSS_SAMPLES) {
		observed->loss.kind = channel->loss_kind;
		channel->reported_losses += observed->loss.count;
	}
	producer_add(channel->producer, observed);
}

// Waking a thread costs more than a few samples do, so it sleeps long. But samples stay in the
// queue until every channel has published, so it sleeps less when the queue grows.
int channel_publish(struct channel *channel, uint64_t pass_start)
{
	int sleep_ms = producer_backlog(channel->producer) > NOTABLE_BACKLOG
			       ? channel->sleep_ms / 2
			       : channel->sleep_ms * 5 / 4;

	if (producer_should_hurry(channel->producer))
		sleep_ms = SHORTEST_SLEEP_MS;
	producer_publish(channel->producer, pass_start - SETTLING_TIME);
	channel->sleep_ms = MIN(MAX(sleep_ms, SHORTEST_SLEEP_MS), LONGEST_SLEEP_MS);
	return channel->sleep_ms;
}

// Every event here is read with both times. A group has its size first, then its leader's value.
struct event_reading channel_read(const struct channel_event *event)
{
	uint64_t words[MAX_GROUP_WORDS] = { 0 };
	bool is_group = event->read_format & PERF_FORMAT_GROUP;
	size_t lost_at = 3 + is_group + !!(event->read_format & PERF_FORMAT_ID);

	if (read(event->fd, words, sizeof(words)) < 0)
		return (struct event_reading){ 0 };
	return (struct event_reading){ words[1], words[2],
				       event->read_format & PERF_FORMAT_LOST ? words[lost_at] : 0 };
}

// The kernel reports a loss along with the next record. After the last one, only its count tells.
void channel_close(struct channel *channel)
{
	struct observation loss = { .kind = OBSERVED_LOSS, .loss.kind = channel->loss_kind };

	ring_set_stop(channel->rings);
	vector_each (event, &channel->events)
		loss.loss.count += channel_read(event).lost;
	if (loss.loss.count > channel->reported_losses) {
		loss.loss.count -= channel->reported_losses;
		loss.time = clock_ns(CLOCK_MONOTONIC);
		producer_add(channel->producer, &loss);
	}
	producer_close(channel->producer);
}
