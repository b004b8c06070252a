// record/sources/perf/ring_set.h: rings, and the thread that drains them. Rings may be added and
// removed while it runs.
//
// The rings belong to dummy events on hwprof itself, and real events are pointed at them. So they
// outlive any profiled thread, and their size is settled before the events that depend on it.
#pragma once

#include "base/error.h"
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

// The thread is woken by every record if it `is_eager`, and else when a ring is a quarter full.
MUST_USE struct error *ring_set_create(bool is_eager, struct ring_set **out);
void ring_set_destroy(struct ring_set *set);
DEFINE_AUTO(struct ring_set *, ring_set_destroy);

// Lends the descriptor at which to point events. An error's code is EPERM or ENOMEM if a ring of
// that size cannot be locked in memory.
MUST_USE struct error *ring_set_add(struct ring_set *set, int cpu, size_t size, int *out);
// Its events then write nowhere. False, and does nothing, if it has yet to be drained.
bool ring_set_remove(struct ring_set *set, int fd);

// Keeps on_record from being called meanwhile.
void ring_set_lock(struct ring_set *set);
void ring_set_unlock(struct ring_set *set);

MUST_USE struct error *ring_set_start(struct ring_set *set, const struct drain_handler *handler);
void ring_set_stop(struct ring_set *set); // After one last pass. Does nothing unless started.
