// Loads the rows that describe a run: its events, processes, threads, losses, counts and end.
#include <math.h>
#include <sys/param.h>

#include "format/folder.h"
#include "profile/loader.h"

enum {
	MAX_MEMBERS = 31 // Each is a column beside every row. Further ones get tables of their own.
};

// These two make a borrowed field last as long as the profile.
static void keep_text(struct loader *loader, const char **text)
{
	*text = profile_text(loader->profile, add_text(loader, *text));
}

static void keep_bytes(struct loader *loader, struct bytes *bytes)
{
	*bytes = strings_bytes(&loader->profile->strings, add_bytes(loader, *bytes));
}

uint32_t load_anonymous_run(struct loader *loader)
{
	struct profile *profile = loader->profile;

	if (loader->pass == PASS_SEGMENTS && loader->next_run < profile->runs.count)
		return loader->next_run++;
	vector_push(&profile->runs, (struct run){ .input = profile->inputs.count - 1,
						  .first_input = profile->inputs.count - 1,
						  .span_until = UINT64_MAX });
	loader->input->runs++;
	return profile->runs.count - 1;
}

uint32_t load_run(struct loader *loader, struct trace_run row)
{
	struct run_by_id *known = intern_item(&loader->runs, row.id);
	const char **texts[] = { &row.host,	&row.architecture, &row.cpu_model, &row.kernel,
				 &row.recorder, &row.sampler,	   &row.metrics };

	if (known->run_plus_one)
		return known->run_plus_one - 1;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		keep_text(loader, texts[i]);
	keep_bytes(loader, &row.command);

	uint32_t id = load_anonymous_run(loader);

	struct run *run = &loader->profile->runs.items[id];
	struct wall_span span = loader->query->span;

	run->row = row;
	run->described = true;
	if (id && run_is_later_period(run, run - 1))
		run->first_input = run[-1].first_input;
	run->span_from = span.since - MIN(span.since, row.wall_start);
	run->span_until = span.until ? span.until - MIN(span.until, row.wall_start) : UINT64_MAX;
	loader->input->planned_runs = MAX(loader->input->planned_runs, row.planned);
	known->run_plus_one = id + 1;
	return id;
}

void join_event_groups(struct loader *loader)
{
	struct profile_event *events = loader->profile->events.items;

	vector_each (member, &loader->memberships) {
		uint32_t leader = resolve(loader, TRACE_EVENTS, member->leader);

		if (leader == NO_ID || events[member->event].leader != member->event ||
		    leader == member->event || events[leader].members == MAX_MEMBERS)
			continue;
		events[member->event].leader = leader;
		events[leader].members++;
	}
	loader->memberships.count = 0;
}

static uint32_t add_event(struct loader *loader, const struct trace_event *row)
{
	size_t known = loader->profile->events.count;
	uint32_t id = intern_id(&loader->profile->events, add_text(loader, row->name));
	struct run_event *sampling = intern_item(&current_run(loader)->events, id);

	if (id == known)
		loader->profile->events.items[id].leader = id;
	if (row->leader)
		vector_push(&loader->memberships, (struct event_membership){ id, row->leader });
	loader->profile->events.items[id].flags |= row->flags;
	sampling->field_format = add_text(loader, row->field_format);
	sampling->frequency = row->frequency;
	sampling->period = row->period;
	return id;
}

uint32_t load_event(struct loader *loader, struct trace_event row)
{
	bool is_clock = !(row.flags & EVENT_OFF_CPU);

	row.flags &= ~EVENT_WALL;
	if (!loader->query->makes_wall || !(row.flags & EVENT_COUNTS_NANOSECONDS) ||
	    (is_clock && loader->wall_has_clock))
		return add_event(loader, &row);
	loader->wall_has_clock |= is_clock;
	current_run(loader)->wall_parts |= is_clock ? WALL_HAS_CLOCK : WALL_HAS_WAITS;
	return add_event(loader,
			 &(struct trace_event){ .name = WALL_EVENT,
						.field_format = "",
						.flags = EVENT_COUNTS_NANOSECONDS | EVENT_WALL });
}

void load_process(struct loader *loader, struct trace_process row)
{
	keep_text(loader, &row.name);
	keep_bytes(loader, &row.arguments);
	intern_item(&current_run(loader)->processes, row.serial)->row = row;
}

// The thread that the samples of this one are summed under.
static uint32_t first_of_group(struct loader *loader, uint32_t id)
{
	const struct profile_thread *thread = &loader->profile->threads.items[id];

	// The pieces of a wait are joined by their thread.
	if (profile_event_with_waits(loader->profile) != NO_ID)
		return id;
	// A thread without a name may yet get one, or else is shown by its id.
	if (!(loader->query->unused_fields & FIELD_THREAD) || !thread->key.name)
		return id;

	struct thread_group *group = intern_item(
		&loader->thread_groups, { thread->key.run, thread->key.process, thread->key.pid,
					  thread->key.name, !thread->key.tid });

	if (!group->thread_plus_one)
		group->thread_plus_one = id + 1;

	uint32_t first = group->thread_plus_one - 1;

	return loader->profile->threads.items[first].key.cgroup == thread->key.cgroup ? first : id;
}

static uint32_t add_thread(struct loader *loader, const struct trace_thread *row)
{
	struct profile *profile = loader->profile;
	uint32_t name = add_text(loader, row->name);
	struct profile_thread thread = { .key = { .run = loader->run,
						  .process = row->process,
						  .pid = row->pid,
						  .tid = row->tid,
						  .cgroup = add_text(loader, row->cgroup) } };
	uint32_t nameless = intern_find(&profile->threads, thread.key);

	if (loader->pass != PASS_SEGMENTS && row->flags & THREAD_NAMES_EARLIER &&
	    nameless != NO_ID && !profile->threads.items[nameless].name)
		profile->threads.items[nameless].name = name;
	thread.key.name = name;

	uint32_t id = intern_id(&profile->threads, thread.key);

	if (name)
		profile->threads.items[id].name = name;
	return id;
}

uint32_t load_thread(struct loader *loader, const struct trace_thread *row)
{
	return first_of_group(loader, add_thread(loader, row));
}

void load_loss(struct loader *loader, const struct trace_loss *row)
{
	// A kind from a later version is still a loss, though not known to be of samples.
	uint32_t kind = row->kind < LOSS_KIND_LIMIT ? row->kind : LOSS_RECORDS;
	uint64_t *count = &current_run(loader)->losses[kind];

	*count = add_saturating(*count, row->count);
}

void load_end(struct loader *loader, const struct trace_end *row)
{
	struct run *run = current_run(loader);

	loader->input->ended_runs += !run->ended;
	run->ended = true;
	run->end = *row;
}

void load_count(struct loader *loader, const struct trace_count *row)
{
	struct run *run = current_run(loader);
	size_t known = run->counts.count;
	struct run_count *count = intern_item(
		&run->counts, { add_text(loader, row->name), (row->flags & COUNT_IS_METRIC) != 0 });
	double value = trace_real_of(row->value);

	if (run->counts.count == known && !isnan(count->value))
		return;
	count->unit = add_text(loader, row->unit);
	// The bound keeps the squares of a variance finite.
	count->value = row->flags & COUNT_IS_KNOWN && fabs(value) < 0x1p128 ? value : NAN;
}
