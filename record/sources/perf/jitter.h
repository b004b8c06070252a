// record/sources/perf/jitter.h: varies the period of clock events.
//
// A program that repeats itself about once a period would be sampled at the same point each time,
// and its shares would be wrong. The kernel's clocks keep a fixed period, so the recorder changes
// it now and then, and weighs each sample by the period that it had.
//
// The kernel offers that only for an event that hwprof has opened. A thread that inherits one keeps
// the period of that moment, and its samples say which it is.
#pragma once

#include "base/intern.h"
#include "record/sources/perf/channel.h"

struct jittered_event {
	uint64_t key; // Its id.
	size_t index; // In the channel.
	uint64_t mean_period, period, previous_period;
	uint64_t changed_at, sampled_at;
	uint32_t changes, samples_since_change;
};

// All zeros to begin with.
struct jitter {
	INTERN(struct jittered_event) events;
};

uint64_t jittered_period(uint64_t mean, uint64_t changes); // The period after so many changes.

// Whether an event is to be varied. Its samples then need PERF_SAMPLE_STREAM_ID.
bool jitter_suits(const struct perf_event_attr *attr);
// For the event that the channel opened last.
void jitter_add(struct jitter *jitter, const struct channel *channel, uint64_t id);
// Corrects the sample's period, and changes its event's if that is due.
void jitter_apply(struct jitter *jitter, const struct channel *channel,
		  struct observation *observed);
void jitter_deinit(struct jitter *jitter);
