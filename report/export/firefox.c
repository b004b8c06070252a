#include "report/export/firefox.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/keys.h"

enum {
	// What the profiler's own importer of `perf script` writes. It upgrades it when loading.
	GECKO_VERSION = 24,
	MARKER_PHASE_INTERVAL = 1,
	MARKER_CATEGORY = FRAME_TRUNCATED, // The grey one.
	MIN_WAIT_SAMPLES = 1000,
	MAX_WAIT_SAMPLES = 200000,
};

// The profiler takes the grey one for its default, so there must be one.
static const struct {
	const char *name, *color;
} categories[] = {
	[FRAME_NATIVE] = { "User", "yellow" },	 [FRAME_KERNEL] = { "Kernel", "orange" },
	[FRAME_JIT] = { "JIT", "green" },	 [FRAME_INLINED] = { "Inlined", "blue" },
	[FRAME_TRUNCATED] = { "Other", "grey" }, [FRAME_SCRIPT] = { "Script", "purple" },
};

// A thread, under all the names that it had.
struct track {
	struct {
		uint32_t run, pid, tid;
	} key;
	uint32_t thread; // As of its last sample.
	VECTOR(const struct timed_sample *) samples, waits;
};

typedef INTERN(struct track) track_table;

struct local_id {
	uint32_t key; // The view's id.
};

// Each track has its own tables, with only what its samples use.
struct tables {
	INTERN(struct local_id) stacks, frames;
	VECTOR(uint32_t) new_nodes;
};

static void tables_deinit(struct tables *tables)
{
	intern_free(&tables->stacks);
	intern_free(&tables->frames);
	vector_free(&tables->new_nodes);
}

static bool is_waiting(const struct view *view, uint32_t event)
{
	return event < view->end_event && view->profile->events.items[event].flags & EVENT_OFF_CPU;
}

// The format has no weights, so a wait is shown by a sample at each interval that it lasts.
static uint64_t wait_interval_of(const struct view *view)
{
	uint64_t total = view->events[view->first_event].total.period;

	return MAX(MIN(total / MIN_WAIT_SAMPLES, NS_PER_MS), total / MAX_WAIT_SAMPLES) ?: 1;
}

static void json_null(struct json *json, const char *key)
{
	json_real(json, key, NAN);
}

static void json_empty_array(struct json *json, const char *key)
{
	json_begin_array(json, key);
	json_end_array(json);
}

// `columns` are separated by spaces. The rows hold no text, and are printed directly.
static void begin_table(struct json *json, const char *name, const char *columns)
{
	AUTO(free) char *copy = mem_strdup(columns);
	char *rest = copy;

	json_begin_object(json, name);
	json_begin_object(json, "schema");
	for (unsigned index = 0; rest; index++)
		json_count(json, strsep(&rest, " "), index);
	json_end_object(json);
	json_begin_array(json, "data");
}

static void begin_row(struct json *json, size_t index)
{
	fputs(index ? ",\n[" : "\n[", json->out);
}

static void end_table(struct json *json)
{
	json_end_array(json);
	json_end_object(json);
}

// A stack must come after its prefix.
static uint32_t add_stack(const struct view *view, struct tables *tables, uint32_t leaf)
{
	for (uint32_t node = leaf; node != ROOT_NODE && intern_find(&tables->stacks, node) == NO_ID;
	     node = view->nodes.items[node].parent)
		vector_push(&tables->new_nodes, node);
	while (tables->new_nodes.count)
		intern_id(&tables->stacks, tables->new_nodes.items[--tables->new_nodes.count]);
	return intern_find(&tables->stacks, leaf);
}

static uint64_t time_in_run(const struct view *view, const struct track *track,
			    const struct timed_sample *sample)
{
	return sample->time -
	       MIN(sample->time, view->profile->runs.items[track->key.run].row.start);
}

static struct quantity milliseconds(uint64_t time)
{
	struct quantity number;

	snprintf(number.text, sizeof(number.text), "%" PRIu64 ".%06" PRIu64, time / NS_PER_MS,
		 time % NS_PER_MS);
	return number;
}

static void write_sample(struct json *json, size_t index, uint32_t stack, uint64_t time)
{
	begin_row(json, index);
	fprintf(json->out, "%" PRIu32 ",%s,0]", stack, milliseconds(time).text);
}

static void write_samples(struct json *json, const struct view *view, const struct track *track,
			  struct tables *tables)
{
	uint64_t interval = is_waiting(view, view->first_event) ? wait_interval_of(view) : 0;
	uint64_t due = 0; // How far into the next wait its first sample is.
	size_t rows = 0;

	begin_table(json, "samples", "stack time responsiveness");
	vector_each (sample, &track->samples) {
		uint32_t stack = add_stack(view, tables, (*sample)->bucket->node);
		uint64_t time = time_in_run(view, track, *sample);

		if (!interval) {
			write_sample(json, rows++, stack, time);
			continue;
		}
		for (; due < (*sample)->period; due += interval)
			write_sample(json, rows++, stack, time + due);
		due -= (*sample)->period;
	}
	end_table(json);
}

// Each wait, exactly. The profiler shows a marker's stack as its cause.
static void write_markers(struct json *json, const struct view *view, const struct track *track,
			  const struct tables *tables)
{
	begin_table(json, "markers", "name startTime endTime phase category data");
	for (size_t i = 0; i < track->waits.count; i++) {
		const struct timed_sample *wait = track->waits.items[i];
		uint32_t kind = view_bucket_of(view, wait->bucket)->key.wait;
		uint64_t start = time_in_run(view, track, wait);

		begin_row(json, i);
		fprintf(json->out, "%zu,%s,%s,%d,%d,", tables->frames.count + MIN(kind, WAIT_LIMIT),
			milliseconds(start).text,
			milliseconds(start + wait->period / wait->stands_for).text,
			MARKER_PHASE_INTERVAL, MARKER_CATEGORY);
		fprintf(json->out,
			"{\"type\":\"Wait\",\"stack\":{\"tid\":%" PRIu32 ",\"samples\":{"
			"\"schema\":{\"stack\":0,\"time\":1},\"data\":[[%" PRIu32 ",%s]]}}}]",
			track->key.tid, intern_find(&tables->stacks, wait->bucket->node),
			milliseconds(start).text);
	}
	end_table(json);
}

static void write_stacks(struct json *json, const struct view *view, struct tables *tables)
{
	begin_table(json, "stackTable", "prefix frame");
	for (size_t i = 0; i < tables->stacks.count; i++) {
		const struct view_node *node = &view->nodes.items[tables->stacks.items[i].key];

		begin_row(json, i);
		if (node->parent == ROOT_NODE)
			fputs("null", json->out);
		else
			fprintf(json->out, "%" PRIu32, intern_find(&tables->stacks, node->parent));
		fprintf(json->out, ",%" PRIu32 "]", intern_id(&tables->frames, node->frame));
	}
	end_table(json);
}

// The profiler parses "FUNCTION (in OBJECT)". It takes 0x for the start of an address, and the
// first ) for the end of the object.
static char *location_of(const struct view *view, const struct frame *frame)
{
	const char *label = view_text(view, frame->key.label);
	AUTO(free) char *function = export_escape(label, text_starts_with(label, "0x"));
	AUTO(free) char *object = text_printable(view_text(view, frame->key.object_name));

	for (char *at = strpbrk(object, "()"); at; at = strpbrk(at, "()"))
		*at = *at == '(' ? '[' : ']';
	return mem_printf("%s (in %s)", function, object);
}

// Each frame has the string of the same index.
static void write_frames(struct json *json, const struct view *view, const struct tables *tables)
{
	begin_table(json, "frameTable",
		    "location relevantForJS innerWindowID implementation optimizations line column "
		    "category subcategory");
	for (size_t i = 0; i < tables->frames.count; i++) {
		begin_row(json, i);
		fprintf(json->out, "%zu,false,0,null,null,null,null,%" PRIu32 ",0]", i,
			view->frames.items[tables->frames.items[i].key].key.kind);
	}
	end_table(json);
}

// The names of the frames, and then those of the kinds of wait.
static void write_strings(struct json *json, const struct view *view, const struct track *track,
			  const struct tables *tables)
{
	json_begin_array(json, "stringTable");
	vector_each (frame, &tables->frames) {
		AUTO(free) char *location = location_of(view, &view->frames.items[frame->key]);

		json_text(json, NULL, location);
	}
	for (uint32_t wait = 0; track->waits.count && wait <= WAIT_LIMIT; wait++)
		json_text(json, NULL, wait_name(wait));
	json_end_array(json);
}

static void write_track(struct json *json, const struct view *view,
			const struct export_options *options, const struct track *track)
{
	SCOPED(tables_deinit) struct tables tables = { 0 };
	AUTO(free) char *name = text_printable(view_text(view, view->thread_names[track->thread]));
	AUTO(free) char *process = export_process_name(view, options, track->thread);
	const struct trace_run *run = &view->profile->runs.items[track->key.run].row;
	AUTO(free)
	char *ranked = run->flags & RUN_HAS_RANK
			       ? mem_printf("%s (rank %" PRIu32 ")", process, run->rank)
			       : NULL;

	json_begin_object(json, NULL);
	json_text(json, "name", name);
	json_text(json, "processName", ranked ?: process);
	json_text(json, "processType", "default");
	json_count(json, "pid", track->key.pid);
	json_count(json, "tid", track->key.tid);
	json_count(json, "registerTime", 0);
	json_null(json, "unregisterTime");
	write_samples(json, view, track, &tables);
	vector_each (wait, &track->waits)
		add_stack(view, &tables, (*wait)->bucket->node);
	write_stacks(json, view, &tables);
	write_frames(json, view, &tables);
	write_strings(json, view, track, &tables);
	write_markers(json, view, track, &tables);
	json_end_object(json);
}

// In milliseconds. For an event that is not time, only the frequency asked for tells.
static double interval_of(const struct view *view)
{
	if (view->first_event == view->end_event)
		return 1;
	if (is_waiting(view, view->first_event))
		return (double)wait_interval_of(view) / NS_PER_MS;

	const struct profile_event *event = &view->profile->events.items[view->first_event];

	if (event->flags & EVENT_COUNTS_NANOSECONDS && event->total.period)
		return (double)event->total.period / event->total.samples / NS_PER_MS;
	vector_each (run, &view->profile->runs) {
		uint32_t id = intern_find(&run->events, view->first_event);

		if (id != NO_ID && run->events.items[id].frequency)
			return 1000.0 / run->events.items[id].frequency;
	}
	return 1;
}

static void write_categories(struct json *json)
{
	json_begin_array(json, "categories");
	for (size_t i = 0; i < ARRAY_SIZE(categories); i++) {
		json_begin_object(json, NULL);
		json_text(json, "name", categories[i].name);
		json_text(json, "color", categories[i].color);
		json_begin_array(json, "subcategories");
		json_text(json, NULL, "Other");
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_meta(struct json *json, const struct view *view,
		       const struct export_options *options)
{
	const struct profile *profile = view->profile;
	AUTO(free) char *command = export_command_line(view, options);
	uint64_t start = profile->runs.count ? profile->runs.items[0].row.wall_start : 0;

	json_begin_object(json, "meta");
	json_count(json, "version", GECKO_VERSION);
	json_text(json, "product", *command ? command : "hwprof");
	json_real(json, "interval", interval_of(view));
	json_count(json, "startTime", start / NS_PER_MS);
	json_null(json, "shutdownTime");
	json_count(json, "processType", 0);
	json_count(json, "stackwalk", 1);
	json_count(json, "debug", 0);
	json_count(json, "gcpoison", 0);
	json_count(json, "asyncstack", 0);
	json_bool(json, "presymbolicated", true);
	json_empty_array(json, "markerSchema");
	write_categories(json);
	json_end_object(json);
}

static track_table tracks_of(const struct view *view, const timeline *samples)
{
	track_table tracks = { 0 };

	vector_each (sample, samples) {
		struct sample_key key = view_bucket_of(view, sample->bucket)->key;
		const struct profile_thread *thread = &view->profile->threads.items[key.thread];

		if (key.event != view->first_event && !is_waiting(view, key.event))
			continue;
		struct track *track =
			intern_item(&tracks, { thread->key.run, thread->key.pid, thread->key.tid });

		track->thread = key.thread;
		if (key.event == view->first_event)
			vector_push(&track->samples, sample);
		if (is_waiting(view, key.event))
			vector_push(&track->waits, sample);
	}
	return tracks;
}

void export_firefox(const struct view *view, const struct export_options *options, FILE *out)
{
	SCOPED(vector_free) timeline samples = export_timeline(view, view->end_event);
	SCOPED(intern_free) track_table tracks = tracks_of(view, &samples);
	struct json json = { .out = out };

	json_begin_object(&json, NULL);
	write_meta(&json, view, options);
	json_empty_array(&json, "libs");
	json_empty_array(&json, "pausedRanges");
	json_empty_array(&json, "processes");
	json_begin_array(&json, "threads");
	vector_each (track, &tracks) {
		write_track(&json, view, options, track);
		vector_free(&track->samples);
		vector_free(&track->waits);
	}
	json_end_array(&json);
	json_end_object(&json);
}
