// Each run gets a made-up process, whose threads are the lanes of a chart of its real processes.
// A wait is a slice on its own thread, with an arrow from the thread that ended it.
#include "report/export/trace_event.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/text.h"
#include "profile/process_tree.h"
#include "profile/waits.h"

enum {
	PID_LIMIT = 1 << 22, // The kernel's.
	MAX_FRAMES = 32,
};

struct track {
	uint64_t pid, tid;
};

struct timeline_writer {
	const struct view *view;
	const struct export_options *options;
	struct json json;
	uint64_t origin; // Since 1970.
	uint64_t arrows, last_lane;
	uint32_t *own_nodes;
	struct strings hosts;
	bool *has_named_thread;
};

// In microseconds. Runs are placed by the wall clock, so those of a job lie side by side.
static uint64_t timestamp(const struct timeline_writer *writer, const struct run *run,
			  uint64_t time)
{
	uint64_t start = run->row.wall_start - MIN(run->row.wall_start, writer->origin);

	return (start + time - MIN(time, run->row.start)) / NS_PER_US;
}

static void begin_event(struct timeline_writer *writer, const char *phase, const char *name,
			struct track track)
{
	json_begin_object(&writer->json, NULL);
	json_text(&writer->json, "ph", phase);
	json_text(&writer->json, "name", name);
	json_count(&writer->json, "pid", track.pid);
	json_count(&writer->json, "tid", track.tid);
}

static void name_track(struct timeline_writer *writer, const char *what, struct track track,
		       const char *name)
{
	begin_event(writer, "M", what, track);
	json_begin_object(&writer->json, "args");
	json_text(&writer->json, "name", name);
	json_end_object(&writer->json);
	json_end_object(&writer->json);
}

// Leaves its `args` open.
static void begin_slice(struct timeline_writer *writer, const char *category, const char *name,
			struct track track, uint64_t start, uint64_t end)
{
	begin_event(writer, "X", name, track);
	json_text(&writer->json, "cat", category);
	json_count(&writer->json, "ts", start);
	json_count(&writer->json, "dur", end - MIN(start, end));
	json_begin_object(&writer->json, "args");
}

static void end_slice(struct timeline_writer *writer)
{
	json_end_object(&writer->json);
	json_end_object(&writer->json);
}

struct moment {
	uint64_t time;
	uint32_t is_start, entry;
};

static int compare_moments(const void *left, const void *right)
{
	const struct moment *a = left, *b = right;

	return COMPARE(a->time, b->time)
		       ?: COMPARE(a->is_start, b->is_start) ?: COMPARE(a->entry, b->entry);
}

static uint64_t end_of(const struct run *run, const struct process_tree_entry *entry)
{
	uint64_t end = entry->end ?: MAX(run->row.start + run->end.elapsed, run->last_sample_time);

	return MAX(end, entry->start + 1);
}

// Returns each entry's lane, such that no two in one lane overlap.
static uint32_t *assign_lanes(const struct run *run, const struct process_tree *tree)
{
	SCOPED(vector_free) VECTOR(struct moment) moments = { 0 };
	SCOPED(vector_free) VECTOR(uint32_t) free_lanes = { 0 };
	uint32_t *lanes = mem_array(tree->entries.count, sizeof(*lanes));
	uint32_t count = 0;

	for (uint32_t i = 0; i < tree->entries.count; i++) {
		vector_push(&moments, (struct moment){ tree->entries.items[i].start, true, i });
		vector_push(&moments,
			    (struct moment){ end_of(run, &tree->entries.items[i]), false, i });
	}
	vector_sort(&moments, compare_moments);
	vector_each (moment, &moments) {
		if (!moment->is_start)
			vector_push(&free_lanes, lanes[moment->entry]);
		else
			lanes[moment->entry] =
				free_lanes.count ? free_lanes.items[--free_lanes.count] : ++count;
	}
	return lanes;
}

static void write_processes(struct timeline_writer *writer, const struct run *run,
			    const struct process_tree *tree)
{
	AUTO(free) uint32_t *lanes = assign_lanes(run, tree);
	uint64_t chart = INT32_MAX - (run - writer->view->profile->runs.items);

	name_track(writer, "process_name", (struct track){ chart, 0 }, "Processes");
	vector_each (entry, &tree->entries) {
		bool has_arguments = writer->options->with_arguments && entry->row->arguments.size;
		AUTO(free)
		char *name = has_arguments ? text_command_line(entry->row->arguments)
					   : mem_strdup(entry->row->name);
		// Perfetto tells threads apart by their ids alone.
		struct track lane = { chart,
				      writer->last_lane + lanes[entry - tree->entries.items] };

		begin_slice(writer, entry->is_critical ? "process,critical" : "process", name, lane,
			    timestamp(writer, run, entry->start),
			    timestamp(writer, run, end_of(run, entry)));
		json_count(&writer->json, "pid", entry->row->pid);
		json_bool(&writer->json, "critical", entry->is_critical);
		json_bool(&writer->json, "ended", entry->end);
		if (tree->timing != TIMING_UNKNOWN)
			json_count(&writer->json, "cpu_time_us", entry->own / NS_PER_US);
		end_slice(writer);
	}
	writer->last_lane += tree->entries.count;
}

// Another host's processes may have the same ids, so they are moved past the kernel's limit.
static struct track track_of(struct timeline_writer *writer, uint32_t id)
{
	const struct profile *profile = writer->view->profile;
	const struct profile_thread *thread = &profile->threads.items[id];
	uint64_t host =
		strings_add(&writer->hosts, profile->runs.items[thread->key.run].row.host ?: "");
	uint64_t shift = (MAX(host, 1) - 1) * PID_LIMIT;
	struct track track = { thread->key.pid + shift, thread->key.tid + shift };

	if (!writer->has_named_thread[id]) {
		AUTO(free) char *process = export_process_name(writer->view, writer->options, id);

		name_track(writer, "process_name", track, process);
		name_track(writer, "thread_name", track,
			   view_text(writer->view, writer->view->thread_names[id]));
	}
	writer->has_named_thread[id] = true;
	return track;
}

static void write_stack(struct timeline_writer *writer, uint32_t node)
{
	const struct view *view = writer->view;

	json_begin_array(&writer->json, "stack");
	for (size_t count = 0; node != ROOT_NODE; node = view->nodes.items[node].parent) {
		const struct frame *frame = view_frame_at(view, node);

		if (frame->key.kind == FRAME_KERNEL)
			continue;
		json_text(&writer->json, NULL,
			  count < MAX_FRAMES ? view_text(view, frame->key.label) : "…");
		if (count++ == MAX_FRAMES)
			break;
	}
	json_end_array(&writer->json);
}

static void write_arrow_end(struct timeline_writer *writer, const char *phase, struct track track,
			    uint64_t time)
{
	begin_event(writer, phase, "wakes", track);
	json_text(&writer->json, "cat", "wake");
	json_text(&writer->json, "bp", "e"); // It belongs to the slice that holds its time.
	json_count(&writer->json, "id", writer->arrows);
	json_count(&writer->json, "ts", time);
	json_end_object(&writer->json);
}

static void write_wakeup(struct timeline_writer *writer, const struct sample_key *key,
			 struct track woken, uint64_t time)
{
	const struct view *view = writer->view;
	uint32_t thread = profile_wait_detail(view->profile, key).thread;

	if (thread == NO_ID)
		return;
	struct track track = track_of(writer, thread);

	writer->arrows++;
	begin_slice(writer, "wake", view_text(view, waker_name(view, writer->own_nodes, key)),
		    track, time, time);
	write_stack(writer, waker_node(view, key));
	end_slice(writer);
	write_arrow_end(writer, "s", track, time);
	write_arrow_end(writer, "f", woken, time);
}

static void write_wait(struct timeline_writer *writer, const struct profile_sample *sample,
		       const struct view_bucket *bucket)
{
	const struct view *view = writer->view;
	const struct sample_key *key = &view_bucket_of(view, bucket)->key;
	const struct run *run = &view->profile->runs.items[key->run];
	struct track track = track_of(writer, key->thread);
	uint64_t start = timestamp(writer, run, sample->time);
	uint64_t end = timestamp(writer, run, sample->time + sample->period / sample->stands_for);
	AUTO(free)
	char *name = mem_printf(
		"%s in %s", wait_name(key->wait),
		view_text(view, own_function_name(view, writer->own_nodes[bucket->node])));

	begin_slice(writer, "wait", name, track, start, end);
	json_text(&writer->json, "waker",
		  view_text(view, waker_name(view, writer->own_nodes, key)));
	if (sample->stands_for > 1)
		json_count(&writer->json, "stands_for", sample->stands_for);
	write_stack(writer, bucket->node);
	end_slice(writer);
	if (end > start)
		write_wakeup(writer, key, track, end - 1);
}

static void write_waits(struct timeline_writer *writer)
{
	const struct view *view = writer->view;
	uint32_t event = profile_event_with_waits(view->profile);

	if (event == NO_ID)
		return;
	AUTO(free)
	const struct view_bucket **kept =
		mem_array(view->profile->buckets.count, sizeof(const struct view_bucket *));

	vector_each (bucket, &view->events[event].buckets) {
		if (export_keeps(view, bucket) &&
		    view_bucket_of(view, bucket)->key.wait != WAIT_NONE)
			kept[bucket->bucket] = bucket;
	}
	vector_each (sample, &view->profile->samples) {
		if (kept[sample->bucket])
			write_wait(writer, sample, kept[sample->bucket]);
	}
}

void export_trace_events(const struct view *view, const struct export_options *options, FILE *out)
{
	const struct profile *profile = view->profile;
	struct process_tree *trees = process_trees_build(profile);
	AUTO(free) uint32_t *own_nodes = view_own_nodes(view);
	AUTO(free) bool *has_named_thread = mem_array(profile->threads.count, sizeof(bool));
	struct timeline_writer writer = { view,
					  options,
					  { .out = out },
					  UINT64_MAX,
					  .last_lane = INT32_MAX / 2,
					  .own_nodes = own_nodes,
					  .has_named_thread = has_named_thread };

	vector_each (run, &profile->runs)
		writer.origin = MIN(writer.origin, run->row.wall_start ?: UINT64_MAX);
	json_begin_object(&writer.json, NULL);
	json_begin_array(&writer.json, "traceEvents");
	vector_each (run, &profile->runs)
		write_processes(&writer, run, &trees[run - profile->runs.items]);
	write_waits(&writer);
	json_end_array(&writer.json);
	json_end_object(&writer.json);
	strings_free(&writer.hosts);
	process_trees_destroy(profile, trees);
}
