// How the heap's events get their samples. The trace says when each sampled block came and went,
// and this replays that. A block is a sample of `allocated` and `allocations` at once, and of
// `live` if it lasts to the end of its process or of the replay.
//
// The peak is known only at the end. Its blocks are those from before it that are still in use
// then, and those that have gone since. The latter are kept in a list, which each new peak empties.
// So one pass is enough, and it needs memory only for the blocks that are in use at one time.
#include <sys/param.h>

#include "profile/loader.h"

enum heap_event {
	ALLOCATED,
	PEAK,
	LIVE,
	ALLOCATIONS,
	HEAP_EVENT_COUNT
};

struct block {
	uint32_t key; // Its number in the trace.
	bool is_in_use, is_selected;
	uint32_t run, thread, stack;
	uint64_t serial; // Its place among the allocations.
	uint64_t time, size;
	uint64_t bytes, count; // What it stands for.
};

struct heap_replay {
	struct profile *profile;
	uint32_t run; // The latest.
	uint32_t events[HEAP_EVENT_COUNT];
	bool keeps_samples;
	uint64_t from, until; // The selected span, on the samples' clock.
	bool is_past_span;

	INTERN(struct block) blocks;
	uint64_t now, serials;
	struct memory_point sizes;
	uint64_t peak_serials; // How many blocks had been allocated at the peak.
	VECTOR(struct block) gone_since_peak;
};

static struct heap_history *history_of(const struct heap_replay *replay)
{
	return vector_last(&replay->profile->heaps);
}

static uint64_t since_start(const struct heap_replay *replay, uint64_t time)
{
	return time - MIN(time, replay->profile->runs.items[history_of(replay)->run].row.start);
}

// A block that is sampled with the chance p stands for 1/p times itself. The square of that, times
// 1 - p, adds up to an unbiased estimate of a sum's variance (Horvitz and Thompson).
static struct weight weight_of(const struct block *block, uint64_t period)
{
	double chance = block->bytes ? (double)block->size / block->bytes : 1.0 / MAX(period, 1);

	return (struct weight){ 1, period, .variance = (1 - chance) * period * period };
}

static void add_sample(struct heap_replay *replay, enum heap_event kind, const struct block *block,
		       uint64_t period)
{
	struct profile *profile = replay->profile;
	uint32_t event = replay->events[kind];
	struct weight weight = weight_of(block, period);

	if (event == NO_ID || period > INT64_MAX - profile->events.items[event].total.period)
		return;
	weight_add(&profile->events.items[event].total, weight);
	if (!block->is_selected)
		return;

	uint32_t bucket =
		buckets_add(&profile->buckets, &(struct sample_key){ .run = block->run,
								     .event = event,
								     .thread = block->thread,
								     .stack = block->stack });
	uint64_t time = MAX(block->time, profile->runs.items[block->run].row.start);

	weight_add(&profile->buckets.items[bucket].weight, weight);
	if (kind == LIVE)
		*vector_slot(&profile->live_blocks, bucket) += block->count;
	if (replay->keeps_samples)
		vector_push(&profile->samples, (struct profile_sample){ .time = time,
									.period = period,
									.bucket = bucket,
									.stands_for = 1 });
}

// An older block is of `peak` too, but of no other event.
static void add_sample_if_in_span(struct heap_replay *replay, enum heap_event kind,
				  struct block block, uint64_t period)
{
	block.is_selected &= block.time >= replay->from && block.time < replay->until;
	add_sample(replay, kind, &block, period);
}

static void check_for_peak(struct heap_replay *replay)
{
	struct heap_history *history = history_of(replay);

	if (replay->sizes.heap <= history->peak)
		return;
	history->peak = replay->sizes.heap;
	history->peak_time = since_start(replay, MAX(replay->now, replay->from));
	replay->peak_serials = replay->serials;
	replay->gone_since_peak.count = 0;
}

static void end_span(struct heap_replay *replay)
{
	if (replay->is_past_span)
		return;
	replay->is_past_span = true;
	check_for_peak(replay);
	vector_each (block, &replay->gone_since_peak)
		add_sample(replay, PEAK, block, block->bytes);
	vector_each (block, &replay->blocks) {
		if (block->is_in_use && block->serial < replay->peak_serials)
			add_sample(replay, PEAK, block, block->bytes);
		if (block->is_in_use)
			add_sample_if_in_span(replay, LIVE, *block, block->bytes);
	}
}

// Frees all but `kept` bytes of it.
static void shrink(struct heap_replay *replay, struct block *block, uint64_t kept)
{
	struct block gone = *block;

	if (!block->is_in_use || (kept && kept >= block->size))
		return;
	block->bytes = kept ? (__uint128_t)block->bytes * kept / block->size : 0;
	block->size = kept;
	block->is_in_use = kept;
	gone.size -= block->size;
	gone.bytes -= block->bytes;
	replay->sizes.heap -= gone.bytes;
	if (!replay->is_past_span && gone.serial < replay->peak_serials)
		vector_push(&replay->gone_since_peak, gone);
}

static void allocate(struct loader *loader, const struct trace_heap_change *row)
{
	struct heap_replay *replay = loader->profile->heap_replay;
	const struct query *query = loader->query;
	struct block *slot = intern_item(&replay->blocks, row->block);
	struct block block = {
		.key = row->block,
		.is_in_use = true,
		.is_selected = !query->cpus.count && !query_selects_waits(query),
		.run = loader->run,
		.thread = resolve(loader, TRACE_THREADS, row->thread),
		.stack = resolve(loader, TRACE_STACKS, row->stack),
		.serial = replay->serials++,
		.time = row->time,
		.size = row->size,
		.count = row->count,
	};

	shrink(replay, slot, 0); // In case the row that freed it is lost.
	if (block.thread == NO_ID || block.stack == NO_ID ||
	    __builtin_add_overflow(row->size, row->unsampled_bytes, &block.bytes) ||
	    block.bytes > INT64_MAX - replay->sizes.heap) {
		loader->input->unusable_samples++;
		return;
	}
	*slot = block;
	replay->sizes.heap += block.bytes;
	if (row->kind == HEAP_CARRIED_OVER)
		return;
	current_run(loader)->samples++;
	current_run(loader)->last_sample_time =
		MAX(current_run(loader)->last_sample_time, row->time);
	add_sample_if_in_span(replay, ALLOCATED, block, block.bytes);
	add_sample_if_in_span(replay, ALLOCATIONS, block, row->count);
}

static void keep_freed(struct heap_replay *replay, const struct block *block, uint64_t bytes)
{
	uint32_t bucket = buckets_find(&replay->profile->buckets,
				       &(struct sample_key){ .run = block->run,
							     .event = replay->events[ALLOCATED],
							     .thread = block->thread,
							     .stack = block->stack });

	if (bucket != NO_ID && bytes && block->time >= replay->from && block->time < replay->now)
		vector_push(&history_of(replay)->freed,
			    (struct freed_block){ block->time, replay->now - block->time, bytes,
						  bucket });
}

static void release(struct heap_replay *replay, const struct trace_heap_change *row)
{
	uint32_t id = intern_find(&replay->blocks, row->block);
	struct block *block = id == NO_ID ? NULL : &replay->blocks.items[id];

	if (!block || !block->is_in_use)
		return;

	uint64_t bytes = block->bytes;

	if (row->kind == HEAP_LEFT && !replay->is_past_span)
		add_sample_if_in_span(replay, LIVE, *block, block->bytes);
	shrink(replay, block, row->kind == HEAP_FREED ? row->size : 0);
	if (row->kind == HEAP_FREED && replay->keeps_samples && !replay->is_past_span)
		keep_freed(replay, block, bytes - block->bytes);
}

// The heap has been as it is now until that time.
static void advance(struct heap_replay *replay, uint64_t time)
{
	if (time >= replay->until)
		end_span(replay);
	else if (time >= replay->from && !replay->is_past_span)
		check_for_peak(replay);
	replay->now = MAX(replay->now, time);
}

static void add_to_history(const struct heap_replay *replay, struct memory_point before)
{
	heap_history_add(history_of(replay), since_start(replay, replay->now), before,
			 replay->sizes);
}

static void apply(struct loader *loader, const struct trace_heap_change *row)
{
	struct heap_replay *replay = loader->profile->heap_replay;
	struct memory_point before = replay->sizes;

	advance(replay, row->time);
	if (row->kind == HEAP_ALLOCATED || row->kind == HEAP_CARRIED_OVER)
		allocate(loader, row);
	else if (row->kind == HEAP_FREED || row->kind == HEAP_LEFT)
		release(replay, row);
	else if (row->kind == HEAP_RESIDENT)
		replay->sizes.resident = MIN(row->size, INT64_MAX);
	add_to_history(replay, before);
}

void heap_replay_destroy(struct heap_replay *replay)
{
	if (!replay)
		return;
	intern_free(&replay->blocks);
	vector_free(&replay->gone_since_peak);
	free(replay);
}

// Only here does a replay that is followed add samples, since a view holds on to the buckets.
static void add_blocks_in_use(struct heap_replay *replay)
{
	replay->profile->live_blocks.count = 0;
	replay->events[LIVE] = profile_event_with_flag(replay->profile, EVENT_LIVE);
	vector_each (block, &replay->blocks) {
		if (block->is_in_use)
			add_sample(replay, LIVE, block, block->bytes);
	}
	replay->events[LIVE] = NO_ID;
}

void heap_replay_finish(struct profile *profile)
{
	if (profile->follows_heap && profile->heap_replay) {
		add_blocks_in_use(profile->heap_replay);
		return;
	}

	struct heap_replay *replay = TAKE(profile->heap_replay);

	if (!replay)
		return;
	const struct run *last = &profile->runs.items[replay->run];

	end_span(replay);
	advance(replay, add_saturating(last->row.start, last->end.elapsed));
	add_to_history(replay, replay->sizes);
	heap_replay_destroy(replay);
}

// The span counts from the first period, so that it can reach over several.
static void choose_span(struct heap_replay *replay, const struct run *run,
			const struct query *query)
{
	uint64_t start = run->row.start, from = MAX(query->from, run->span_from);

	if (from)
		replay->from = add_saturating(start, from);
	else if (query->span.since) // A block that was carried over may be older still.
		replay->from = start - MIN(start, run->row.wall_start - query->span.since);
	replay->until = add_saturating(
		start, MIN(query->by_time ? query->until : UINT64_MAX, run->span_until));
}

static void start_history(struct loader *loader)
{
	struct profile *profile = loader->profile;
	struct heap_replay *replay = mem_zalloc(sizeof(*replay));

	if (profile->follows_heap)
		heap_replay_destroy(profile->heap_replay);
	else
		heap_replay_finish(profile);
	vector_push(&profile->heaps, (struct heap_history){ .run = loader->run });
	*replay = (struct heap_replay){ profile, .keeps_samples = loader->query->keep_samples };
	choose_span(replay, current_run(loader), loader->query);
	for (unsigned kind = 0; kind < HEAP_EVENT_COUNT; kind++)
		replay->events[kind] =
			profile->follows_heap
				? NO_ID
				: profile_event_with_flag(profile, EVENT_ALLOCATED << kind);
	profile->heap_replay = replay;
}

// A period restates the blocks that are in use, so those of the one before can all go.
static void start_period(struct heap_replay *replay, uint64_t start)
{
	struct memory_point before = replay->sizes;

	advance(replay, start);
	vector_each (block, &replay->blocks)
		shrink(replay, block, 0);
	add_to_history(replay, before);
}

void load_heap_changes(struct loader *loader, const struct trace_heap_change *rows, size_t count)
{
	struct profile *profile = loader->profile;
	struct heap_replay *replay = profile->heap_replay;

	if (replay && !loader->query->keeps_periods_apart &&
	    run_is_later_period(current_run(loader), &profile->runs.items[replay->run]))
		start_period(replay, current_run(loader)->row.start);
	else if (!replay || replay->run != loader->run)
		start_history(loader);
	profile->heap_replay->run = loader->run;
	for (size_t i = 0; i < count; i++)
		apply(loader, &rows[i]);
}
