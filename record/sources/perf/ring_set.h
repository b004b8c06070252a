// record/sources/perf/ring_set.h: a ring for each CPU, and the thread that drains them.
//
// The rings belong to dummy events on hwprof itself, and real events are pointed at them. So they
// outlive any profiled thread, and their size is settled before the events that depend on it.
#pragma once

#include "base/error.h"
#include "os/cpus.h"
#include "record/sources/perf/ring.h"

// Called on the draining thread.
struct drain_handler {
	void *context;
	void (*on_record)(void *context, struct bytes record);
	// Everything written before `time` has been seen. Returns the most milliseconds to wait
	// before the next pass.
	int (*on_pass)(void *context, uint64_t time);
	// May be NULL. Records that followed the last one may have been lost, up to now.
	void (*on_overflow)(void *context);
	int pause_ms; // After a pass that found records, so that the next finds several at once.
};

struct ring_set;

// The thread is woken when a ring holds `wake_at` bytes. An error's code is EPERM or ENOMEM if
// rings of that size cannot be locked in memory.
MUST_USE struct error *ring_set_create(const cpu_list *cpus, size_t size, size_t wake_at,
				       struct ring_set **out);
void ring_set_destroy(struct ring_set *set);
DEFINE_AUTO(struct ring_set *, ring_set_destroy);

size_t ring_set_ring_size(const struct ring_set *set);

// Sends an event's records to the ring at this index in the list of CPUs. Sets errno.
MUST_USE bool ring_set_connect(struct ring_set *set, size_t index, int event);

MUST_USE struct error *ring_set_start(struct ring_set *set, const struct drain_handler *handler);
void ring_set_stop(struct ring_set *set); // After one last pass. Does nothing unless started.
