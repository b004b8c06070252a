#include "report/export/script.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "profile/fields.h"
#include "report/export/frame_locations.h"

enum {
	COMM_WIDTH = 16,
	MAX_EVENT_WIDTH = 64,
};

struct known_format {
	uint32_t key; // Its text.
	field_list fields;
};

struct script_writer {
	const struct view *view;
	const struct profile *profile;
	FILE *out;
	int event_width;
	process_mapping_list mappings;
	frame_location_list locations;
	INTERN(struct known_format) formats;
	VECTOR(char *) texts; // Printable copies of the profile's, made on demand.
};

static void writer_deinit(struct script_writer *writer)
{
	vector_free(&writer->mappings);
	vector_free(&writer->locations);
	vector_each (format, &writer->formats)
		fields_free(&format->fields);
	intern_free(&writer->formats);
	vector_each (text, &writer->texts)
		free(*text);
	vector_free(&writer->texts);
}

// To a parser, a line that starts with # is a comment, and one that starts with a space a frame.
static const char *text_of(struct script_writer *writer, uint32_t id)
{
	char **copy = vector_slot(&writer->texts, id);
	const char *text = profile_text(writer->profile, id);

	if (!*copy)
		*copy = export_escape(text, *text == '#' || *text == ' ');
	return *copy;
}

static void print_heading(struct script_writer *writer, const struct timed_sample *sample,
			  bool has_stack)
{
	const struct profile *profile = writer->profile;
	struct sample_key key = view_bucket_of(writer->view, sample->bucket)->key;

	fprintf(writer->out, "%*s %5" PRId32 " ", has_stack ? 0 : COMM_WIDTH,
		text_of(writer, writer->view->thread_names[key.thread]),
		(int32_t)profile->threads.items[key.thread].key.tid);
	if (key.cpu_plus_one && profile->runs.items[key.run].row.flags & RUN_SYSTEM_WIDE)
		fprintf(writer->out, "[%03" PRIu32 "] ", key.cpu_plus_one - 1);
	fprintf(writer->out,
		"%5" PRIu64 ".%06" PRIu64 ": %10" PRIu64 " %*s: ", sample->time / NS_PER_SECOND,
		sample->time % NS_PER_SECOND / NS_PER_US, sample->period, writer->event_width,
		text_of(writer, profile->events.items[key.event].key));
}

static void print_fields(struct script_writer *writer, struct sample_key key, uint32_t record)
{
	const struct profile *profile = writer->profile;
	const struct run *run = &profile->runs.items[key.run];
	uint32_t text = run->events.items[intern_find(&run->events, key.event)].field_format;
	size_t known = writer->formats.count;
	struct known_format *format = intern_item(&writer->formats, text);

	if (writer->formats.count > known)
		format->fields = fields_parse(profile_text(profile, text));
	fields_print(&format->fields, strings_bytes(&profile->strings, record), writer->out);
}

// `offset` is the position in the object that `address` stands for.
static void print_location(struct script_writer *writer, const struct frame_location *at,
			   uint64_t address, uint64_t offset)
{
	fprintf(writer->out, "%16" PRIx64 " %s", at->frame->key.kind == FRAME_SCRIPT ? 0 : address,
		text_of(writer, at->frame->plain_name));
	if (at->location == NO_ID) {
		fputs(" (" UNKNOWN_NAME ")\n", writer->out);
		return;
	}

	const struct profile_function *function = frame_location_function(writer->profile, at);
	uint32_t path = writer->profile->objects.items[function->key.object].key.path;

	if (at->frame->key.kind != FRAME_SCRIPT && (function->key.name || function->key.size))
		fprintf(writer->out, "+0x%" PRIx64, offset - function->key.start);
	fprintf(writer->out, " (%s)\n",
		at->depth ? "inlined" : text_of(writer, path ?: at->frame->key.object_name));
}

// Like perf, gives offsets in files, and for a caller that was found by unwinding, the last byte
// of its call.
static void print_stack(struct script_writer *writer, const struct run *run)
{
	putc('\n', writer->out);
	vector_each (at, &writer->locations) {
		uint64_t offset = 0;

		if (at->location != NO_ID) {
			const struct profile_location *location =
				&writer->profile->locations.items[at->location];

			offset = location->key.offset;
			if (run->row.call_graph == CALL_GRAPH_UNWIND &&
			    at->frame->key.kind != FRAME_KERNEL)
				offset -= location->key.is_return;
		}
		putc('\t', writer->out);
		print_location(writer, at, offset, offset);
	}
	putc('\n', writer->out);
}

// Like perf, gives the address in the process.
static void print_instruction(struct script_writer *writer, uint32_t thread, uint64_t time)
{
	const struct profile *profile = writer->profile;
	const struct frame_location *at = writer->locations.items;

	while (!view_credits(writer->view, at->frame))
		at++;
	putc(' ', writer->out);
	if (at->location == NO_ID) {
		print_location(writer, at, 0, 0);
		return;
	}

	uint64_t offset = profile->locations.items[at->location].key.offset;
	uint32_t kind =
		profile->objects.items[frame_location_function(profile, at)->key.object].key.kind;
	const struct process_mapping *mapping =
		process_mappings_find(&writer->mappings, profile, at, thread, time);

	if (mapping)
		print_location(writer, at, process_mapping_address(mapping, offset), offset);
	else
		print_location(writer, at, kind == OBJECT_FILE ? 0 : offset, offset);
}

static void print_sample(struct script_writer *writer, const struct timed_sample *sample)
{
	struct sample_key key = view_bucket_of(writer->view, sample->bucket)->key;
	bool has_stack = writer->profile->stacks.items[key.stack].root != ROOT_NOT_ASKED;

	frame_locations_of(writer->view, sample->bucket, &writer->locations);
	print_heading(writer, sample, has_stack);
	if (sample->fields)
		print_fields(writer, key, sample->fields);
	if (has_stack)
		print_stack(writer, &writer->profile->runs.items[key.run]);
	else
		print_instruction(writer, key.thread, sample->time);
}

void export_script(const struct view *view, FILE *out)
{
	SCOPED(vector_free) timeline samples = export_timeline(view, view->end_event);
	SCOPED(writer_deinit) struct script_writer writer = { view, view->profile, .out = out };

	writer.mappings = process_mappings_of(view->profile);
	for (uint32_t event = view->first_event; event < view->end_event; event++) {
		int width = strnlen(profile_event_name(view->profile, event), MAX_EVENT_WIDTH);

		writer.event_width = MAX(writer.event_width, width);
	}
	for (size_t i = 0; i < samples.count && !ferror(out); i++)
		print_sample(&writer, &samples.items[i]);
}
