// report/tui/live.h: a view of a trace that is still being written, in which samples fade with age.
//
// A thread of its own reads the stream, so that the recorder never waits for the display. Memory is
// bounded: old samples are dropped, and the view starts afresh with each of the trace's segments.
#pragma once

#include "profile/view.h"

enum {
	LIVE_HALF_LIVES = 8 // A sample is dropped after so many.
};

struct live;

struct live_settings {
	struct filter *filter;
	const char *symfs;
	uint64_t half_life; // In nanoseconds.
};

// Borrows the descriptor. The caller then holds the profile's lock, except while it waits in
// live_poll.
struct live *live_create(int fd, const struct live_settings *settings);
// Waits for the end of the stream.
void live_destroy(struct live *live);
DEFINE_AUTO(struct live *, live_destroy);

struct pollfd;
// As poll(2). Reading goes on only during this call.
void live_poll(struct live *live, struct pollfd *fds, size_t count, int milliseconds);
bool live_has_ended(const struct live *live);
bool live_has_started_afresh(const struct live *live); // With another segment.

// Weighs the samples as of `now`. Lends a view until the next call; NULL until there are samples.
// Its periods are good only for shares. Of the heap it has only `live`: the bytes in use now.
MUST_USE struct error *live_refresh(struct live *live, uint64_t now, const struct view **out);
