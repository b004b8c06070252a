// A message's fields may come in any order, so each string, function and location is written when
// it is first needed. Their ids count from 1.
#include "report/export/pprof.h"

#include <string.h>

#include "base/file.h"
#include "profile/quality.h"
#include "profile/sources.h"
#include "report/export/frame_locations.h"
#include "report/export/pprof_stream.h"

struct written_mapping {
	struct {
		uint64_t object, offset, size;
	} key; // Processes that mapped the same part of a file share it.
	struct process_mapping in_process;
	bool has_lines;
};

struct written_location {
	struct {
		uint32_t location, depth, label; // Those of its innermost frame.
	} key;
};

struct written_function {
	struct {
		uint32_t object_name, label, file;
	} key;
};

struct sample_type {
	uint32_t event;
	enum sample_value {
		VALUE_PERIOD,
		VALUE_SAMPLES,
		VALUE_BLOCKS
	} value;
};

struct encoder {
	const struct view *view;
	const struct profile *profile;
	const struct export_options *options;
	struct pprof_stream stream;
	process_mapping_list process_mappings;

	INTERN(struct written_mapping) mappings;
	INTERN(struct written_location) locations;
	INTERN(struct written_function) functions;
	VECTOR(byte_buffer) labels; // By thread: fields for each of its samples.

	VECTOR(struct sample_type) types;

	frame_location_list stack;
	byte_buffer sample, numbers;
};

static void encoder_deinit(struct encoder *encoder)
{
	vector_free(&encoder->process_mappings);
	intern_free(&encoder->mappings);
	intern_free(&encoder->locations);
	intern_free(&encoder->functions);
	vector_each (labels, &encoder->labels)
		vector_free(labels);
	vector_free(&encoder->labels);
	vector_free(&encoder->types);
	vector_free(&encoder->stack);
	vector_free(&encoder->sample);
	vector_free(&encoder->numbers);
}

static uint32_t add_text(struct encoder *encoder, uint32_t text)
{
	return pprof_string(&encoder->stream, view_text(encoder->view, text));
}

// It gets no system name, or pprof would demangle and shorten the name again.
static uint32_t add_function(struct encoder *encoder, const struct frame *frame, uint32_t file)
{
	SCOPED(vector_free) byte_buffer message = { 0 };
	size_t known = encoder->functions.count;
	uint32_t id =
		intern_id(&encoder->functions, { frame->key.object_name, frame->key.label, file });

	if (id == known) {
		protobuf_number(&message, FUNCTION_ID, id + 1);
		protobuf_number(&message, FUNCTION_NAME, add_text(encoder, frame->key.label));
		protobuf_number(&message, FUNCTION_FILE, add_text(encoder, file));
		pprof_message(&encoder->stream, PROFILE_FUNCTION, &message);
	}
	return id + 1;
}

static void append_line(struct encoder *encoder, const struct frame_location *at,
			byte_buffer *location)
{
	SCOPED(vector_free) byte_buffer line = { 0 };
	const struct profile_source *source = NULL;

	if (at->location != NO_ID)
		source = source_at(encoder->profile, at->location, at->depth);
	protobuf_number(&line, LINE_FUNCTION,
			add_function(encoder, at->frame, source ? source->file : 0));
	protobuf_number(&line, LINE_NUMBER, source ? source->line : 0);
	protobuf_nest(location, LOCATION_LINE, &line);
}

// An object that was never mapped, as the kernel is not, gets a mapping that changes no address.
static void append_address(struct encoder *encoder, const struct frame_location *at,
			   uint32_t thread, byte_buffer *message)
{
	const struct profile *profile = encoder->profile;
	const struct profile_location *location = &profile->locations.items[at->location];
	const struct profile_source *source = source_at(profile, at->location, 0);
	struct process_mapping whole = { frame_location_function(profile, at)->key.object,
					 .size = UINT64_MAX };
	const struct process_mapping *found =
		process_mappings_find(&encoder->process_mappings, profile, at, thread, UINT64_MAX)
			?: &whole;
	uint32_t id = intern_id(&encoder->mappings, { found->object, found->offset, found->size });
	struct written_mapping *mapping = &encoder->mappings.items[id];

	if (!mapping->in_process.size)
		mapping->in_process = *found;
	mapping->has_lines |= source && source->line;
	protobuf_number(message, LOCATION_MAPPING, id + 1);
	protobuf_number(message, LOCATION_ADDRESS,
			process_mapping_address(&mapping->in_process,
						location->key.offset - location->key.is_return));
}

// One location holds the frame and its callers, up to the real function.
static uint32_t add_location(struct encoder *encoder, const struct frame_location *at,
			     uint32_t thread)
{
	size_t known = encoder->locations.count;
	uint32_t id =
		intern_id(&encoder->locations, { at->location, at->depth, at->frame->key.label });

	if (id < known)
		return id + 1;

	SCOPED(vector_free) byte_buffer message = { 0 };

	protobuf_number(&message, LOCATION_ID, id + 1);
	if (at->location != NO_ID && at->frame->key.kind != FRAME_SCRIPT)
		append_address(encoder, at, thread, &message);
	for (uint32_t i = 0; i <= at->depth; i++)
		append_line(encoder, &at[i], &message);
	pprof_message(&encoder->stream, PROFILE_LOCATION, &message);
	return id + 1;
}

static const byte_buffer *labels_of(struct encoder *encoder, uint32_t id)
{
	const struct profile_thread *thread = &encoder->profile->threads.items[id];
	byte_buffer *labels = vector_slot(&encoder->labels, id);

	if (labels->count)
		return labels;

	AUTO(free) char *process = export_process_name(encoder->view, encoder->options, id);

	pprof_label(&encoder->stream, "thread", LABEL_TEXT,
		    add_text(encoder, encoder->view->thread_names[id]), labels);
	pprof_label(&encoder->stream, "process", LABEL_TEXT,
		    pprof_string(&encoder->stream, process), labels);
	pprof_label(&encoder->stream, "pid", LABEL_NUMBER, thread->key.pid, labels);
	pprof_label(&encoder->stream, "tid", LABEL_NUMBER, thread->key.tid, labels);
	return labels;
}

static uint64_t value_of(const struct encoder *encoder, const struct sample_type *type,
			 const struct view_bucket *shown)
{
	const struct profile_bucket *bucket = view_bucket_of(encoder->view, shown);

	if (type->event != bucket->key.event)
		return 0;
	if (type->value == VALUE_BLOCKS)
		return encoder->profile->live_blocks.items[shown->bucket];
	return type->value == VALUE_PERIOD ? bucket->weight.period : bucket->weight.samples;
}

static void write_sample(struct encoder *encoder, const struct view_bucket *shown)
{
	const struct view *view = encoder->view;
	const struct profile_bucket *bucket = view_bucket_of(view, shown);
	frame_location_list *locations = &encoder->stack;

	frame_locations_of(view, shown, locations);
	for (size_t i = 0; i < locations->count; i += locations->items[i].depth + 1)
		buffer_varint(&encoder->numbers,
			      add_location(encoder, &locations->items[i], bucket->key.thread));
	protobuf_nest(&encoder->sample, SAMPLE_LOCATIONS, &encoder->numbers);

	vector_each (type, &encoder->types)
		buffer_varint(&encoder->numbers, value_of(encoder, type, shown));
	protobuf_nest(&encoder->sample, SAMPLE_VALUES, &encoder->numbers);

	const byte_buffer *labels = labels_of(encoder, bucket->key.thread);

	buffer_append(&encoder->sample, labels->items, labels->count);
	pprof_message(&encoder->stream, PROFILE_SAMPLE, &encoder->sample);
}

static void write_sample_type(struct encoder *encoder, struct sample_type type, const char *name,
			      const char *unit, bool is_default)
{
	vector_push(&encoder->types, type);
	pprof_value_type(&encoder->stream, PROFILE_SAMPLE_TYPE, name, unit);
	if (is_default)
		pprof_number(&encoder->stream, PROFILE_DEFAULT_TYPE,
			     pprof_string(&encoder->stream, name));
}

static void write_event_types(struct encoder *encoder, uint32_t event)
{
	const char *name = profile_event_name(encoder->profile, event);
	AUTO(free) char *count_name = mem_printf("%s_samples", name);
	bool is_time = encoder->profile->events.items[event].flags & EVENT_COUNTS_NANOSECONDS;
	bool is_first = event == encoder->view->first_event;
	bool by_samples = encoder->options->weigh_by_samples;

	write_sample_type(encoder, (struct sample_type){ event, VALUE_PERIOD }, name,
			  is_time ? "nanoseconds" : "count", is_first && !by_samples);
	write_sample_type(encoder, (struct sample_type){ event, VALUE_SAMPLES }, count_name,
			  "count", is_first && by_samples);
}

// The first four are those of Go's heap profiles, in their order.
static void write_heap_types(struct encoder *encoder)
{
	static const struct {
		const char *name, *unit;
		uint32_t flag;
		enum sample_value value;
	} types[] = {
		{ "alloc_objects", "count", EVENT_ALLOCATIONS, VALUE_PERIOD },
		{ "alloc_space", "bytes", EVENT_ALLOCATED, VALUE_PERIOD },
		{ "inuse_objects", "count", EVENT_LIVE, VALUE_BLOCKS },
		{ "inuse_space", "bytes", EVENT_LIVE, VALUE_PERIOD },
		{ "peak_space", "bytes", EVENT_PEAK, VALUE_PERIOD },
	};
	const struct view *view = encoder->view;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		uint32_t event = profile_event_with_flag(encoder->profile, types[i].flag);

		if (event >= view->first_event && event < view->end_event)
			write_sample_type(encoder, (struct sample_type){ event, types[i].value },
					  types[i].name, types[i].unit,
					  event == view->first_event &&
						  types[i].value == VALUE_PERIOD);
	}
}

static void write_sample_types(struct encoder *encoder)
{
	const struct view *view = encoder->view;

	for (uint32_t event = view->first_event; event < view->end_event; event++) {
		if (!(encoder->profile->events.items[event].flags & EVENTS_OF_HEAP))
			write_event_types(encoder, event);
	}
	write_heap_types(encoder);
}

static void write_mapping(struct encoder *encoder, const struct written_mapping *mapping)
{
	SCOPED(vector_free) byte_buffer message = { 0 };
	const struct process_mapping *in_process = &mapping->in_process;
	const struct profile_object *object = &encoder->profile->objects.items[in_process->object];
	AUTO(free)
	char *build_id =
		bytes_to_hex(strings_bytes(&encoder->profile->strings, object->key.build_id));

	protobuf_number(&message, MAPPING_ID, mapping - encoder->mappings.items + 1);
	protobuf_number(&message, MAPPING_START, in_process->address);
	protobuf_number(&message, MAPPING_LIMIT, in_process->address + in_process->size);
	protobuf_number(&message, MAPPING_OFFSET, in_process->offset);
	protobuf_number(&message, MAPPING_FILE, add_text(encoder, object->key.path));
	protobuf_number(&message, MAPPING_BUILD_ID, pprof_string(&encoder->stream, build_id));
	protobuf_number(&message, MAPPING_HAS_FUNCTIONS, true);
	protobuf_number(&message, MAPPING_HAS_FILES, mapping->has_lines);
	protobuf_number(&message, MAPPING_HAS_LINES, mapping->has_lines);
	protobuf_number(&message, MAPPING_HAS_INLINED,
			mapping->has_lines && encoder->view->inlining != INLINING_NONE);
	pprof_message(&encoder->stream, PROFILE_MAPPING, &message);
}

// pprof takes the first mapping for the program.
static void write_mappings(struct encoder *encoder)
{
	AUTO(free)
	char *program = export_command_line(encoder->view, &(struct export_options){ 0 });
	const struct written_mapping *first = NULL;

	vector_each (mapping, &encoder->mappings) {
		uint32_t path = encoder->profile->objects.items[mapping->key.object].key.path;

		if (!first && strcmp(path_base(view_text(encoder->view, path)), program) == 0) {
			first = mapping;
			write_mapping(encoder, mapping);
		}
	}
	vector_each (mapping, &encoder->mappings) {
		if (mapping != first)
			write_mapping(encoder, mapping);
	}
}

static void write_runs(struct encoder *encoder)
{
	AUTO(free) char *command = export_command_line(encoder->view, encoder->options);
	struct timing timing = timing_of(encoder->profile);

	if (*command)
		pprof_number(&encoder->stream, PROFILE_COMMENT,
			     pprof_string(&encoder->stream, command));
	if (encoder->profile->runs.count)
		pprof_number(&encoder->stream, PROFILE_TIME,
			     encoder->profile->runs.items[0].row.wall_start);
	if (timing.has_elapsed)
		pprof_number(&encoder->stream, PROFILE_DURATION, timing.elapsed);
}

void export_pprof(const struct view *view, const struct export_options *options, FILE *out)
{
	SCOPED(encoder_deinit) struct encoder encoder = { view, view->profile, .options = options };

	encoder.process_mappings = process_mappings_of(view->profile);
	pprof_begin(&encoder.stream, out);
	write_runs(&encoder);
	write_sample_types(&encoder);
	for (uint32_t event = view->first_event; event < view->end_event; event++) {
		vector_each (bucket, &view->events[event].buckets) {
			if (export_keeps(view, bucket))
				write_sample(&encoder, bucket);
		}
	}
	write_mappings(&encoder);
	pprof_end(&encoder.stream);
}
