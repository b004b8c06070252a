#include "push/uploads.h"

#include <sys/param.h>

#include "base/clock.h"
#include "profile/cgroups.h"
#include "profile/quality.h"
#include "profile/waits.h"
#include "push/profile_types.h"
#include "push/services.h"
#include "report/diagnostics/warnings.h"
#include "report/export/pprof_stream.h"

// What one request is about, as texts of the profile.
struct series {
	uint32_t service, container;
};

// The server makes a series for each set of a sample's labels, so they must have few values.
struct sum {
	struct {
		struct series series;
		uint32_t process, wait, node;
	} key;
	uint64_t values[MAX_VALUES];
};

typedef INTERN(struct sum) sum_table;

struct maker {
	struct profile profile;
	struct filter filter;
	struct view view;
	const char *service;
	VECTOR(struct series) series_by_thread;
	struct uploads *out;
};

static void maker_deinit(struct maker *maker)
{
	vector_free(&maker->series_by_thread);
	view_deinit(&maker->view);
	filter_deinit(&maker->filter);
	profile_deinit(&maker->profile);
}

void uploads_deinit(struct uploads *uploads)
{
	vector_each (upload, &uploads->list) {
		free(upload->service);
		free(upload->container);
		free(upload->type);
		free(upload->body);
	}
	vector_free(&uploads->list);
	free(uploads->host);
}

static struct series series_of(struct maker *maker, uint32_t thread)
{
	struct profile *profile = &maker->profile;
	struct series *series = vector_slot(&maker->series_by_thread, thread);

	if (series->service)
		return *series;

	AUTO(free) char *service = service_of(profile, thread);
	AUTO(free)
	char *container =
		cgroup_container(profile_text(profile, profile->threads.items[thread].key.cgroup));

	return *series = (struct series){ strings_add(&profile->strings, maker->service ?: service),
					  strings_add(&profile->strings, container ?: "") };
}

static void add_to_sums(struct maker *maker, const struct profile_type *type,
			const struct value_source *source, sum_table *sums)
{
	struct profile *profile = &maker->profile;

	vector_each (shown, &maker->view.events[source->event].buckets) {
		const struct profile_bucket *bucket = view_bucket_of(&maker->view, shown);
		const struct trace_process *process =
			profile_process_of(profile, bucket->key.thread);

		if (!profile->threads.items[bucket->key.thread].key.tid) // An idle CPU.
			continue;
		struct sum *sum = intern_item(
			sums, { series_of(maker, bucket->key.thread),
				strings_add(&profile->strings, process ? process->name : ""),
				type->has_waits ? bucket->key.wait : 0, shown->node });

		sum->values[source->value] = add_saturating(
			sum->values[source->value],
			source->sample_time ? bucket->weight.samples * source->sample_time
					    : bucket->weight.period);
	}
}

struct encoder {
	const struct view *view;
	struct pprof_stream stream;
	INTERN(struct { uint32_t key; }) frames, objects;
};

static uint32_t add_text(struct encoder *encoder, uint32_t text)
{
	return pprof_string(&encoder->stream, view_text(encoder->view, text));
}

static uint32_t add_mapping(struct encoder *encoder, uint32_t object_name)
{
	SCOPED(vector_free) byte_buffer message = { 0 };
	size_t known = encoder->objects.count;
	uint32_t id = intern_id(&encoder->objects, object_name) + 1;

	if (id <= known)
		return id;
	protobuf_number(&message, MAPPING_ID, id);
	protobuf_number(&message, MAPPING_FILE, add_text(encoder, object_name));
	protobuf_number(&message, MAPPING_HAS_FUNCTIONS, true);
	pprof_message(&encoder->stream, PROFILE_MAPPING, &message);
	return id;
}

// A frame is one function and one location, which share an id.
static uint32_t add_frame(struct encoder *encoder, uint32_t frame_id)
{
	SCOPED(vector_free) byte_buffer message = { 0 };
	SCOPED(vector_free) byte_buffer line = { 0 };
	const struct frame *frame = &encoder->view->frames.items[frame_id];
	size_t known = encoder->frames.count;
	uint32_t id = intern_id(&encoder->frames, frame_id) + 1;

	if (id <= known)
		return id;
	protobuf_number(&message, FUNCTION_ID, id);
	protobuf_number(&message, FUNCTION_NAME, add_text(encoder, frame->key.label));
	pprof_message(&encoder->stream, PROFILE_FUNCTION, &message);
	protobuf_number(&line, LINE_FUNCTION, id);
	protobuf_number(&message, LOCATION_ID, id);
	protobuf_number(&message, LOCATION_MAPPING, add_mapping(encoder, frame->key.object_name));
	protobuf_nest(&message, LOCATION_LINE, &line);
	pprof_message(&encoder->stream, PROFILE_LOCATION, &message);
	return id;
}

static void write_sample(struct encoder *encoder, const struct profile_type *type,
			 const struct sum *sum)
{
	SCOPED(vector_free) byte_buffer sample = { 0 };
	SCOPED(vector_free) byte_buffer numbers = { 0 };
	const struct view_node *nodes = encoder->view->nodes.items;
	struct pprof_stream *stream = &encoder->stream;

	for (uint32_t node = sum->key.node; node != ROOT_NODE; node = nodes[node].parent)
		buffer_varint(&numbers, add_frame(encoder, nodes[node].frame));
	protobuf_nest(&sample, SAMPLE_LOCATIONS, &numbers);
	for (unsigned i = 0; i < type->value_count; i++)
		buffer_varint(&numbers, sum->values[i]);
	protobuf_nest(&sample, SAMPLE_VALUES, &numbers);
	pprof_label(stream, "process", LABEL_TEXT, add_text(encoder, sum->key.process), &sample);
	if (type->has_waits)
		pprof_label(stream, "wait", LABEL_TEXT,
			    pprof_string(stream, wait_name(sum->key.wait)), &sample);
	pprof_message(stream, PROFILE_SAMPLE, &sample);
}

static void add_upload(struct maker *maker, const struct profile_type *type, struct series series,
		       const struct sum *sums, size_t count)
{
	struct upload upload = { mem_strdup(profile_text(&maker->profile, series.service)),
				 mem_strdup(profile_text(&maker->profile, series.container)),
				 .type = mem_strdup(type->period_type.name) };
	FILE *body = mem_check(open_memstream(&upload.body, &upload.size));
	struct encoder encoder = { .view = &maker->view };
	struct pprof_stream *stream = &encoder.stream;

	pprof_begin(stream, body);
	pprof_number(stream, PROFILE_TIME, maker->out->start);
	pprof_number(stream, PROFILE_DURATION, maker->out->length);
	pprof_value_type(stream, PROFILE_PERIOD_TYPE, type->period_type.name,
			 type->period_type.unit);
	pprof_number(stream, PROFILE_PERIOD, type->period);
	for (unsigned i = 0; i < type->value_count; i++)
		pprof_value_type(stream, PROFILE_SAMPLE_TYPE, type->values[i].name,
				 type->values[i].unit);
	for (size_t i = 0; i < count; i++)
		write_sample(&encoder, type, &sums[i]);
	pprof_end(stream);
	intern_free(&encoder.frames);
	intern_free(&encoder.objects);
	if (fclose(body))
		mem_exhausted();
	vector_push(&maker->out->list, upload);
}

static int compare_series(const void *left, const void *right)
{
	const struct sum *a = left, *b = right;

	return COMPARE(a->key.series.service, b->key.series.service)
		       ?: COMPARE(a->key.series.container, b->key.series.container);
}

static void add_uploads(struct maker *maker, const struct profile_type *type)
{
	SCOPED(intern_free) sum_table sums = { 0 };

	for (unsigned i = 0; i < type->source_count; i++)
		add_to_sums(maker, type, &type->sources[i], &sums);
	intern_drop_index(&sums);
	vector_sort(&sums, compare_series);
	for (size_t first = 0, end = 0; first < sums.count; first = end) {
		while (end < sums.count && !compare_series(&sums.items[first], &sums.items[end]))
			end++;
		add_upload(maker, type, sums.items[first].key.series, &sums.items[first],
			   end - first);
	}
}

// An empty profile shows that the command was idle, rather than that the recorder was down.
static void add_empty_upload(struct maker *maker, const struct profile_type *type)
{
	AUTO(free) char *command = service_of_command(maker->profile.runs.items);
	uint32_t service = strings_add(&maker->profile.strings, maker->service ?: command);

	add_upload(maker, type, (struct series){ .service = service }, NULL, 0);
}

struct error *uploads_make(int trace, const char *name, const char *service,
			   const struct diagnostics *diagnostics, struct uploads *out)
{
	SCOPED(maker_deinit)
	struct maker maker = { .filter.detail = VIEW_CALL_PATHS, .service = service, .out = out };
	struct profile *profile = &maker.profile;

	filter_use_fields(&maker.filter, FIELD_RUN | FIELD_PROCESS | FIELD_CGROUP | FIELD_WAIT);
	TRY(profile_load(profile, trace, name, &maker.filter.query));
	profile_count_samples(profile);
	warn_of_damage(profile, diagnostics);
	if (!profile->runs.count || !profile->runs.items[0].row.wall_start)
		return error_new("%s does not say when it was recorded", name);
	TRY(view_init(&maker.view, profile, &maker.filter));

	const struct run *run = profile->runs.items;
	SCOPED(vector_free) profile_type_list types = profile_types_of(profile);

	*out = (struct uploads){ .host = mem_strdup(run->row.host),
				 .rank = run->row.flags & RUN_HAS_RANK ? (long)run->row.rank : -1,
				 .start = MIN(run->row.wall_start, INT64_MAX),
				 .length = timing_of(profile).elapsed,
				 .frequency = profile_frequency(profile) };
	vector_each (type, &types)
		add_uploads(&maker, type);
	if (!out->list.count && types.count && run_was_launched(run) && run->row.command.size)
		add_empty_upload(&maker, types.items);
	return NULL;
}
