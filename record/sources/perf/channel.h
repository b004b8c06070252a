// record/sources/perf/channel.h: a kind of record on its way from the kernel to the queue: its
// rings, the events that write to them, and the count of what was lost.
#pragma once

#include <stdatomic.h>

#include "os/cpus.h"
#include "record/queue.h"
#include "record/sources/perf/ring_set.h"

struct channel_event {
	int fd;
	uint64_t read_format;
	uint32_t tag; // For the caller's own use.
	bool is_leader;
	uint64_t frequency, period; // One of them, if it takes samples.
};

struct channel_cpu {
	bool has_ring;
	int ring;
	VECTOR(size_t) events; // Indexes into the channel's.
};

struct channel {
	// The owner sets these.
	struct producer *producer;
	enum trace_loss_kind loss_kind;
	int hurried_sleep_ms; // While the queue is in a hurry; or 0 for the shortest.

	struct ring_set *rings;
	VECTOR(struct channel_event) events;
	VECTOR(struct channel_cpu) by_cpu;
	uint64_t reported_losses, losses_of_closed;
	// The main thread adds the samples that had no ring, or 1 if other records may have had
	// none. The drain thread passes that on.
	atomic_uint_least64_t missed;
	uint64_t watermark;
	int sleep_ms;
};

void channel_deinit(struct channel *channel);

// Starts with no rings. Only before events are opened.
MUST_USE struct error *channel_reset_rings(struct channel *channel, bool is_eager);
// Points the CPU's events, present and future, at a new ring. Does nothing if it has one.
MUST_USE struct error *channel_add_ring(struct channel *channel, int cpu, size_t size);
bool channel_remove_ring(struct channel *channel, int cpu); // False if it has yet to be drained.

// Whether that CPU's samples raise SIGIO in this process, even if they have no ring.
void channel_signal_samples(const struct channel *channel, int cpu, bool is_on);
uint64_t channel_samples_taken(const struct channel *channel, int cpu); // By the events' counts.
uint64_t channel_running_time(const struct channel *channel, int cpu); // Of its first event, or 0.
void channel_close_cpu(struct channel *channel, int cpu); // Its events. The ring stays.

// Where an event is opened.
struct event_scope {
	pid_t task; // -1 for whatever runs on the CPU, or a cgroup's descriptor.
	bool is_cgroup;
	int cpu;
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
	uint64_t value, enabled, running, lost;
};

struct event_reading channel_read(const struct channel_event *event);
void channel_close(struct channel *channel); // Drains it one last time, and closes its producer.
