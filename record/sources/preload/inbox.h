// record/sources/preload/inbox.h: the recorder's side of the region (preload/region.h). It takes
// the library's messages out in the order in which they were sent, and trusts none of their bytes.
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "preload/environment.h"
#include "preload/region.h"
#include "unwind/target.h"

struct received_message {
	struct message message; // Its name ends with a zero.
	struct bytes body; // A zero follows it.
	const struct memory_range *ranges; // The body again, if it is stack memory.
	size_t range_count;
};

struct ready_message {
	uint64_t sequence;
	uint32_t page;
};

struct inbox {
	struct region *region;
	struct connection connection;

	VECTOR(struct ready_message) ready;
	size_t next;
	uint32_t wakeups;
	byte_buffer body;
	VECTOR(struct memory_range) ranges;
};

// Needs inbox_close in any case. It fills in the settings' cookie, version and recorder.
MUST_USE struct error *inbox_open(struct inbox *inbox, struct region_settings settings);
void inbox_close(struct inbox *inbox);

// One round: inbox_collect, then inbox_next until it is false, which ends the writers' waits.
void inbox_collect(struct inbox *inbox);
bool inbox_next(struct inbox *inbox,
		struct received_message *out); // Lends its body until the next call.

// Returns after `timeout`, or sooner if someone has asked for that since the last inbox_collect.
void inbox_wait(struct inbox *inbox, uint64_t timeout);
void inbox_wake(struct inbox *inbox); // From any thread.

void inbox_wake_writers(struct inbox *inbox); // Those that wait for room then go on waiting.

void inbox_reclaim(struct inbox *inbox); // Frees the pages of writers that died half-way.
