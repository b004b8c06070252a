// record/sources/perf/channel.h: a kind of record on its way from the kernel to the queue: its
// rings, the events that write to them, and the count of what was lost.
#pragma once

#include "record/queue.h"
#include "record/sources/perf/ring_set.h"

struct channel_event {
	int fd;
	uint64_t read_format;
	uint32_t tag; // For the caller's own use.
	bool is_leader;
};

struct channel {
	// The owner sets these.
	struct producer *producer;
	enum trace_loss_kind loss_kind;

	struct ring_set *rings;
	VECTOR(struct channel_event) events;
	uint64_t reported_losses;
	int sleep_ms;
};

void channel_deinit(struct channel *channel);

// Where an event is opened.
struct event_scope {
	pid_t task; // -1 for whatever runs on the CPU, or a cgroup's descriptor.
	bool is_cgroup;
	int cpu;
	size_t ring;
	int group; // Its leader's descriptor, or -1.
};

// Returns the descriptor, which the channel owns, or -1 with errno set.
int channel_open(struct channel *channel, struct perf_event_attr attr,
		 const struct event_scope *scope, uint32_t tag);
void channel_switch(const struct channel *channel, bool is_on);

// These two are for the thread that drains it.
void channel_pass_on(struct channel *channel, struct observation *observed);
int channel_publish(struct channel *channel,
		    uint64_t pass_start); // Returns how long to sleep, in ms.

struct event_reading {
	uint64_t enabled, running, lost;
};

struct event_reading channel_read(const struct channel_event *event);
void channel_close(struct channel *channel); // Drains it one last time, and closes its producer.
