#include "report/tui/live.h"

#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/param.h>

#include "profile/sources.h"

enum {
	MAX_SAMPLES = 1 << 21
};

struct recent_sample {
	uint64_t time, period;
	struct sample_key key;
};

struct segment {
	struct profile profile;
	struct loader *loader;
	VECTOR(struct recent_sample) samples;
	bool has_had_samples;
};

struct live {
	struct live_settings settings;
	int fd;
	pthread_t thread;
	pthread_mutex_t lock;

	struct segment *newest, *shown; // They may be the same.
	struct view view; // Of the one that is shown.
	struct error *failure;
	size_t segment_count;
	bool has_ended;
};

static void segment_destroy(struct segment *segment)
{
	if (!segment)
		return;
	loader_destroy(segment->loader);
	profile_deinit(&segment->profile);
	vector_free(&segment->samples);
	free(segment);
}

static void start_segment(struct live *live)
{
	if (live->newest != live->shown)
		segment_destroy(live->newest);
	live->newest = mem_zalloc(sizeof(*live->newest));
	live->newest->profile.follows_heap = true;
	live->segment_count++;
	live->newest->loader = loader_create(&live->newest->profile, "the recorder's stream",
					     &live->settings.filter->query);
}

static void drop_samples_before(struct segment *segment, uint64_t time)
{
	size_t kept = 0;

	vector_each (sample, &segment->samples) {
		if (sample->time >= time)
			segment->samples.items[kept++] = *sample;
	}
	segment->samples.count = kept;
}

static void add_chunk(struct live *live, const struct trace_chunk *chunk)
{
	if (chunk->starts_segment)
		start_segment(live);

	struct segment *segment = live->newest;

	if (chunk->table != TRACE_SAMPLES) {
		loader_add_chunk(segment->loader, chunk);
		segment->has_had_samples |= chunk->table == TRACE_HEAP_CHANGES;
		return;
	}
	if (segment->samples.count > MAX_SAMPLES) // As when the display is paused.
		drop_samples_before(segment, segment->samples.items[MAX_SAMPLES / 4].time + 1);
	for (const struct trace_sample *row = chunk->samples; row < chunk->samples + chunk->count;
	     row++) {
		struct recent_sample sample = { .time = row->time, .period = row->period };

		if (row->wait) // It ages from its end.
			sample.time += row->period / (row->stands_for ?: 1);
		if (!loader_identify(segment->loader, row, &sample.key))
			continue;
		vector_push(&segment->samples, sample);
		segment->has_had_samples = true;
	}
}

static struct error *read_stream(struct live *live)
{
	AUTO(reader_close) struct reader *reader = NULL;
	// A recorder that fails before its first byte says why itself.
	AUTO(error_free) struct error *empty = reader_open(live->fd, &reader);

	for (const struct trace_chunk *chunk; !empty;) {
		TRY(reader_next(reader, &chunk));
		if (!chunk)
			break;
		pthread_mutex_lock(&live->lock);
		add_chunk(live, chunk);
		pthread_mutex_unlock(&live->lock);
	}
	return NULL;
}

static void *follow(void *context)
{
	struct live *live = context;
	struct error *err = read_stream(live);

	pthread_mutex_lock(&live->lock);
	live->failure = error_wrap(err, "cannot read from the recorder");
	live->has_ended = true;
	pthread_mutex_unlock(&live->lock);
	return NULL;
}

struct live *live_create(int fd, const struct live_settings *settings)
{
	struct live *live = mem_zalloc(sizeof(*live));
	sigset_t all, earlier;

	*live = (struct live){ .settings = *settings, .fd = fd, .lock = PTHREAD_MUTEX_INITIALIZER };
	pthread_mutex_lock(&live->lock);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &earlier);
	if (pthread_create(&live->thread, NULL, follow, live))
		mem_exhausted(); // For its stack.
	pthread_sigmask(SIG_SETMASK, &earlier, NULL);
	return live;
}

void live_destroy(struct live *live)
{
	if (!live)
		return;
	pthread_mutex_unlock(&live->lock);
	pthread_join(live->thread, NULL);
	view_deinit(&live->view);
	if (live->shown != live->newest)
		segment_destroy(live->shown);
	segment_destroy(live->newest);
	error_free(live->failure);
	free(live);
}

void live_poll(struct live *live, struct pollfd *fds, size_t count, int milliseconds)
{
	pthread_mutex_unlock(&live->lock);
	poll(fds, count, milliseconds);
	pthread_mutex_lock(&live->lock);
}

bool live_has_ended(const struct live *live)
{
	return live->has_ended;
}

bool live_has_started_afresh(const struct live *live)
{
	return live->segment_count > 1;
}

// Periods are scaled up, so that one of 1 can still fade.
static void weigh_samples(struct segment *segment, uint64_t now, uint64_t half_life)
{
	struct profile *profile = &segment->profile;

	drop_samples_before(segment, now - MIN(now, LIVE_HALF_LIVES * half_life));
	profile_forget_samples(profile);
	vector_each (event, &profile->events)
		event->total = (struct weight){ 0 };
	vector_each (sample, &segment->samples) {
		double age = (double)(now - MIN(now, sample->time)) / half_life;
		struct weight weight = { 1, .period = llround(sample->period *
							      exp2(LIVE_HALF_LIVES - age)) };

		buckets_add_weight(&profile->buckets, &sample->key, weight);
		weight_add(&profile->events.items[sample->key.event].total, weight);
	}
	profile_count_samples(profile);
}

struct error *live_refresh(struct live *live, uint64_t now, const struct view **out)
{
	struct filter *filter = live->settings.filter;

	*out = NULL;
	TRY(TAKE(live->failure));
	// Nothing is in use once the program has ended, so the view before that stays.
	if (live->has_ended && live->view.profile && profile_has_heap(live->view.profile)) {
		*out = &live->view;
		return NULL;
	}
	view_deinit(&live->view);
	live->view = (struct view){ 0 };
	if (live->newest != live->shown && live->newest->has_had_samples) {
		segment_destroy(live->shown);
		live->shown = live->newest;
	}
	if (!live->shown)
		return NULL;

	struct profile *profile = &live->shown->profile;

	loader_settle(live->shown->loader);
	weigh_samples(live->shown, now, live->settings.half_life);
	if (filter->inlining != INLINING_NONE || filter->line_detail != DETAIL_NONE)
		sources_resolve(profile, &(struct build_search){ .symfs = live->settings.symfs },
				filter->line_detail != DETAIL_NONE);
	TRY(view_init(&live->view, profile, filter));
	*out = &live->view;
	return NULL;
}
