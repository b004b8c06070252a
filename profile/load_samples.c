// profile/load_samples.c: selects samples, and sums them by the fields that the query uses.
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "profile/joined_waits.h"
#include "profile/loader.h"

static bool is_wait(const struct loader *loader, uint32_t event, const struct trace_sample *row)
{
	uint32_t flags = loader->profile->events.items[event].flags;

	return flags & EVENT_OFF_CPU || (flags & EVENT_WALL && row->wait);
}

static uint32_t stands_for(const struct trace_sample *row)
{
	return row->stands_for ?: 1;
}

static bool is_chosen_wait(const struct query *query, const struct trace_sample *row)
{
	if (query->wait_kinds && (row->wait >= WAIT_LIMIT || !(query->wait_kinds >> row->wait & 1)))
		return false;
	return !query->longer_than ||
	       (row->wait && row->period / stands_for(row) > query->longer_than);
}

// One of the query's two bounds, as a time since the start of the current run.
static uint64_t bound_in_run(const struct loader *loader, uint64_t bound)
{
	const struct query *query = loader->query;
	uint64_t latest = query->until == UINT64_MAX ? query->from : query->until;

	if (!query->has_timestamps || latest < loader->profile->runs.items->row.start)
		return bound;
	// A timestamp is printed without its nanoseconds, and the last one belongs to the span.
	if (bound == query->until)
		bound = add_saturating(bound, NS_PER_US);
	return bound - MIN(bound, current_run(loader)->row.start);
}

// A wait counts as far as it lies within the span, so that may cut *row.
static bool is_in_span(const struct loader *loader, uint32_t event, struct trace_sample *row)
{
	const struct query *query = loader->query;
	const struct run *run = current_run(loader);

	if (!query->by_time && !query->span.since && !query->span.until)
		return true;

	uint64_t from = MAX(bound_in_run(loader, query->from), run->span_from);
	uint64_t until = MIN(query->by_time ? bound_in_run(loader, query->until) : UINT64_MAX,
			     run->span_until);
	uint64_t since_start = row->time - MIN(row->time, run->row.start);

	if (!run->described || since_start >= until || from >= until)
		return false;
	if (!is_wait(loader, event, row))
		return since_start >= from;

	uint64_t early = from - MIN(from, since_start);
	uint64_t length = row->period / stands_for(row);

	if (early && early >= length)
		return false;
	row->time += early;
	row->period = (MIN(length, until - since_start) - early) * stands_for(row);
	return true;
}

static bool is_chosen(const struct query *query, const struct trace_sample *row)
{
	return (!query->cpus.count || ranges_allow(&query->cpus, row->cpu_plus_one - 1)) &&
	       (!query_selects_waits(query) || is_chosen_wait(query, row));
}

static bool select_sample(const struct loader *loader, uint32_t event, struct trace_sample *row)
{
	return is_chosen(loader->query, row) && is_in_span(loader, event, row);
}

// Returns false if it is a whole wait, or none.
static bool join_across_periods(struct loader *loader, const struct trace_sample *row,
				struct sample_key key)
{
	const struct query *query = loader->query;

	if (!row->wait || !query->keep_waits || query->keeps_periods_apart ||
	    loader->pass != PASS_ONLY || !(current_run(loader)->row.flags & RUN_ROTATED) ||
	    stands_for(row) > 1)
		return false;

	struct trace_sample whole = *row, part = *row;
	uint64_t before = joined_wait_so_far(loader->profile, key.thread, row->time);
	bool is_selected = is_in_span(loader, key.event, &part);

	if (!before && row->waker != WAKER_NOT_YET)
		return false;
	whole.period += before;
	joined_waits_add(loader->profile,
			 (struct wait_piece){ key, row->time, row->period, part.time,
					      is_selected ? part.period : 0,
					      row->waker != WAKER_NOT_YET,
					      is_chosen(query, &whole) });
	return true;
}

// A waker whose definitions are gone is merely not known.
static uint32_t add_wait_detail(const struct loader *loader, const struct trace_sample *row)
{
	uint32_t stack = resolve(loader, TRACE_STACKS, row->waker_stack);
	struct wait_detail detail = {
		.futex = row->futex,
		.waker = row->waker < WAKER_LIMIT ? row->waker : WAKER_UNKNOWN,
		.thread = resolve(loader, TRACE_THREADS, row->waker_thread),
		.stack = stack == NO_ID ? ROOT_LOST : stack,
	};

	return intern_id(&loader->profile->wait_details, detail);
}

static struct sample_key key_of(const struct loader *loader, const struct trace_sample *row)
{
	unsigned unused = loader->query->unused_fields;

	return (struct sample_key){
		.run = loader->run,
		.event = resolve(loader, TRACE_EVENTS, row->event),
		.thread = resolve(loader, TRACE_THREADS, row->thread),
		.cpu_plus_one = unused & FIELD_CPU ? 0 : row->cpu_plus_one,
		.stack = resolve(loader, TRACE_STACKS, row->stack),
		.wait = unused & FIELD_WAIT ? 0 : row->wait,
		.wait_detail_plus_one = row->wait && loader->query->keep_waits
						? add_wait_detail(loader, row) + 1
						: 0,
	};
}

static bool is_usable(struct sample_key key)
{
	return key.event != NO_ID && key.thread != NO_ID && key.stack != NO_ID;
}

bool loader_identify(const struct loader *loader, const struct trace_sample *row,
		     struct sample_key *out)
{
	struct trace_sample selected = *row;

	*out = key_of(loader, row);
	return is_usable(*out) && select_sample(loader, out->event, &selected);
}

// By the run's first event, if its samples stand for a known time.
static void add_to_load(const struct profile *profile, struct run *run, uint32_t event,
			const struct trace_sample *row)
{
	const struct run_event *first = run->events.items;

	if (!first || first->key != event || row->time < run->row.start)
		return;
	if (event_is_cpu_time(&profile->events.items[event]))
		cpu_load_add(&run->load, row->time - run->row.start, row->period);
	else if (first->frequency && strstr(profile_event_name(profile, event), "cycles"))
		cpu_load_add(&run->load, row->time - run->row.start,
			     NS_PER_SECOND / first->frequency);
}

void load_sample(struct loader *loader, const struct trace_sample *row, struct sample_key key)
{
	struct profile *profile = loader->profile;
	struct trace_sample selected = *row;

	// Bounding each event's total bounds every other sum.
	if (!is_usable(key) ||
	    row->period > INT64_MAX - profile->events.items[key.event].total.period) {
		loader->input->unusable_samples++;
		return;
	}
	struct profile_event *event = &profile->events.items[key.event];
	struct run *run = current_run(loader);

	weight_add(&event->total, weight_of_sample(row));
	run->samples++;
	run->last_sample_time = MAX(run->last_sample_time, row->time);
	if (event_is_cpu_time(event))
		run->sampled_time = add_saturating(run->sampled_time, row->period);
	if (loader->query->keep_load)
		add_to_load(profile, run, key.event, row);
	if (join_across_periods(loader, row, key) || !select_sample(loader, key.event, &selected))
		return;

	uint32_t bucket = buckets_add(&profile->buckets, &key);

	weight_add(&profile->buckets.items[bucket].weight, weight_of_sample(&selected));
	if (loader->query->keep_samples ||
	    (loader->query->keep_waits && is_wait(loader, key.event, row)))
		vector_push(&profile->samples,
			    (struct profile_sample){
				    selected.time, selected.period, bucket,
				    row->fields.size ? add_bytes(loader, row->fields) : 0,
				    stands_for(row) });
}

static void close_wait(struct loader *loader, struct open_wait *wait)
{
	if (wait->is_open)
		load_sample(loader, &wait->row, key_of(loader, &wait->row));
	wait->is_open = false;
}

void close_open_waits(struct loader *loader)
{
	vector_each (wait, &loader->open_waits)
		close_wait(loader, wait);
	intern_clear(&loader->open_waits);
}

// A long wait is written in pieces. They become one, with all else as the last piece has it.
static void add_piece_of_wait(struct loader *loader, struct trace_sample row, uint32_t thread)
{
	struct open_wait *wait =
		intern_item(&loader->open_waits, loader->profile->threads.items[thread].key.tid);
	uint64_t period;

	if (wait->is_open && wait->row.time + wait->row.period == row.time &&
	    !__builtin_add_overflow(wait->row.period, row.period, &period)) {
		row.time = wait->row.time;
		row.period = period;
	} else {
		close_wait(loader, wait);
	}
	wait->row = row;
	wait->row.fields = (struct bytes){ 0 };
	wait->is_open = true;
	if (row.waker != WAKER_NOT_YET)
		close_wait(loader, wait);
}

static void add_row(struct loader *loader, const struct trace_sample *row, struct sample_key key)
{
	if (row->wait && is_usable(key) &&
	    (row->waker == WAKER_NOT_YET || loader->open_waits.count))
		add_piece_of_wait(loader, *row, key.thread);
	else if (loader->query->details || (loader->query->counts_branches && row->branches.size))
		load_detailed_sample(loader, *row, key);
	else
		load_sample(loader, row, key);
}

// A large profile's buckets outgrow the CPU's caches, so those of a batch are fetched together.
void load_samples(struct loader *loader, const struct trace_sample *rows, size_t count)
{
	for (size_t first = 0; first < count; first += INTERN_BATCH) {
		struct sample_key keys[INTERN_BATCH];
		size_t batch = MIN(count - first, INTERN_BATCH);

		for (size_t i = first + batch; i < MIN(count, first + 2 * batch); i++)
			prefetch_id(loader, TRACE_STACKS, rows[i].stack);
		for (size_t i = 0; i < batch; i++)
			keys[i] = key_of(loader, &rows[first + i]);
		buckets_prefetch(&loader->profile->buckets, keys, batch);
		for (size_t i = 0; i < batch; i++)
			add_row(loader, &rows[first + i], keys[i]);
	}
}
