#include "record/sources/perf/channel.h"

#include <errno.h>
#include <fcntl.h>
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
	vector_each (cpu, &channel->by_cpu)
		vector_free(&cpu->events);
	vector_free(&channel->by_cpu);
}

struct error *channel_reset_rings(struct channel *channel, bool is_eager)
{
	ring_set_destroy(TAKE(channel->rings));
	channel->by_cpu.count = 0;
	return ring_set_create(is_eager, &channel->rings);
}

static struct channel_cpu on_cpu(const struct channel *channel, int cpu)
{
	return (size_t)cpu < channel->by_cpu.count ? channel->by_cpu.items[cpu]
						   : (struct channel_cpu){ 0 };
}

static bool connect_to_ring(const struct channel_cpu *cpu, int event)
{
	return !cpu->has_ring || ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, cpu->ring) == 0;
}

// The BPF program's event was opened first, and must write nothing whose sample cannot follow.
struct error *channel_add_ring(struct channel *channel, int cpu, size_t size)
{
	struct channel_cpu *own = vector_slot(&channel->by_cpu, cpu);

	if (own->has_ring)
		return NULL;
	TRY(ring_set_add(channel->rings, cpu, size, &own->ring));
	own->has_ring = true;
	for (size_t i = own->events.count; i--;) {
		if (!connect_to_ring(own, channel->events.items[own->events.items[i]].fd))
			return error_system(errno, "cannot connect an event to its ring");
	}
	return NULL;
}

bool channel_remove_ring(struct channel *channel, int cpu)
{
	struct channel_cpu *own = vector_slot(&channel->by_cpu, cpu);

	own->has_ring = own->has_ring && !ring_set_remove(channel->rings, own->ring);
	return !own->has_ring;
}

void channel_signal_samples(const struct channel *channel, int cpu, bool is_on)
{
	struct channel_cpu own = on_cpu(channel, cpu);

	vector_each (index, &own.events) {
		const struct channel_event *event = &channel->events.items[*index];

		if (!event->frequency && !event->period)
			continue;
		fcntl(event->fd, F_SETOWN, getpid());
		fcntl(event->fd, F_SETFL, is_on ? O_ASYNC : 0);
	}
}

uint64_t channel_samples_taken(const struct channel *channel, int cpu)
{
	struct channel_cpu own = on_cpu(channel, cpu);
	uint64_t samples = 0;

	vector_each (index, &own.events) {
		const struct channel_event *event = &channel->events.items[*index];
		struct event_reading reading = channel_read(event);

		if (event->frequency)
			samples += MIN(reading.value,
				       reading.running / NS_PER_US * event->frequency / 1000000);
		else if (event->period)
			samples += reading.value / event->period;
	}
	return samples;
}

uint64_t channel_running_time(const struct channel *channel, int cpu)
{
	struct channel_cpu own = on_cpu(channel, cpu);

	return own.events.count ? channel_read(&channel->events.items[own.events.items[0]]).running
				: 0;
}

void channel_close_cpu(struct channel *channel, int cpu)
{
	struct channel_cpu *own = vector_slot(&channel->by_cpu, cpu);

	vector_each (index, &own->events) {
		struct channel_event *event = &channel->events.items[*index];

		channel->losses_of_closed += channel_read(event).lost;
		fd_close(&event->fd);
	}
	own->events.count = 0;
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

	struct channel_cpu *own = vector_slot(&channel->by_cpu, scope->cpu);
	bool is_bpf_output =
		attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_BPF_OUTPUT;

	if (fd < 0 || !connect_to_ring(own, fd))
		return -1;
	vector_push(&own->events, channel->events.count);
	vector_push(&channel->events,
		    (struct channel_event){ fd, attr.read_format, tag, scope->group < 0,
					    attr.freq ? attr.sample_freq : 0,
					    attr.freq || is_bpf_output ? 0 : attr.sample_period });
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

static void pass_on_loss(struct channel *channel, enum trace_loss_kind kind, uint64_t count,
			 uint64_t time)
{
	producer_add(channel->producer,
		     &(struct observation){ OBSERVED_LOSS, .time = time, .loss = { kind, count } });
}

static void pass_on_missed(struct channel *channel)
{
	uint64_t missed = atomic_exchange(&channel->missed, 0);

	if (!missed)
		return;
	if (channel->loss_kind == LOSS_SAMPLES) {
		pass_on_loss(channel, LOSS_NO_RING, missed, channel->watermark);
		return;
	}
	// There may have been none, but the pipeline must not count on that.
	pass_on_loss(channel, LOSS_RECORDS, 0, channel->watermark);
	producer_add(channel->producer,
		     &(struct observation){ OBSERVED_OVERFLOW, .time = channel->watermark,
					    .overflow_end = clock_ns(CLOCK_MONOTONIC) });
}

// Waking a thread costs more than a few samples do, so it sleeps long. But samples stay in the
// queue until every channel has published, so it sleeps less when the queue grows.
int channel_publish(struct channel *channel, uint64_t pass_start)
{
	int sleep_ms = producer_backlog(channel->producer) > NOTABLE_BACKLOG
			       ? channel->sleep_ms / 2
			       : channel->sleep_ms * 5 / 4;

	if (producer_should_hurry(channel->producer))
		sleep_ms = channel->hurried_sleep_ms;
	pass_on_missed(channel);
	channel->watermark = pass_start - SETTLING_TIME;
	producer_publish(channel->producer, channel->watermark);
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
	return (struct event_reading){ words[is_group ? 3 : 0], words[1], words[2],
				       event->read_format & PERF_FORMAT_LOST ? words[lost_at] : 0 };
}

// The kernel reports a loss along with the next record. After the last one, only its count tells.
void channel_close(struct channel *channel)
{
	uint64_t lost = channel->losses_of_closed;

	ring_set_stop(channel->rings);
	vector_each (event, &channel->events)
		lost += channel_read(event).lost;
	if (lost > channel->reported_losses)
		pass_on_loss(channel, channel->loss_kind, lost - channel->reported_losses,
			     clock_ns(CLOCK_MONOTONIC));
	pass_on_missed(channel);
	producer_close(channel->producer);
}
