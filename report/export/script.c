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

struct printer {
	const struct view *view;
	const struct profile *profile;
	FILE *out;
	int event_width;
	process_mapping_list mappings;
	frame_location_list locations;
	INTERN(struct known_format) formats;
	VECTOR(char *) texts; // Printable copies of the profile's, made on demand.
};

static void printer_deinit(struct printer *printer)
{
	vector_free(&printer->mappings);
	vector_free(&printer->locations);
	vector_each (format, &printer->formats)
		fields_free(&format->fields);
	intern_free(&printer->formats);
	vector_each (text, &printer->texts)
		free(*text);
	vector_free(&printer->texts);
}

// To a parser, a line that starts with # is a comment, and one that starts with a space a frame.
static const char *text_of(struct printer *printer, uint32_t id)
{
	char **copy = vector_slot(&printer->texts, id);
	const char *text = profile_text(printer->profile, id);

	if (!*copy)
		*copy = export_escape(text, *text == '#' || *text == ' ');
	return *copy;
}

static void print_heading(struct printer *printer, const struct timed_sample *sample,
			  bool has_stack)
{
	const struct profile *profile = printer->profile;
	struct sample_key key = view_bucket_of(printer->view, sample->bucket)->key;

	fprintf(printer->out, "%*s %5" PRId32 " ", has_stack ? 0 : COMM_WIDTH,
		text_of(printer, printer->view->thread_names[key.thread]),
		(int32_t)profile->threads.items[key.thread].key.tid);
	if (key.cpu_plus_one && profile->runs.items[key.run].row.flags & RUN_SYSTEM_WIDE)
		fprintf(printer->out, "[%03" PRIu32 "] ", key.cpu_plus_one - 1);
	fprintf(printer->out,
		"%5" PRIu64 ".%06" PRIu64 ": %10" PRIu64 " %*s: ", sample->time / NS_PER_SECOND,
		sample->time % NS_PER_SECOND / NS_PER_US, sample->period, printer->event_width,
		text_of(printer, profile->events.items[key.event].key));
}

static void print_fields(struct printer *printer, struct sample_key key, uint32_t record)
{
	const struct profile *profile = printer->profile;
	const struct run *run = &profile->runs.items[key.run];
	uint32_t text = run->events.items[intern_find(&run->events, key.event)].field_format;
	size_t known = printer->formats.count;
	struct known_format *format = intern_item(&printer->formats, text);

	if (printer->formats.count > known)
		format->fields = fields_parse(profile_text(profile, text));
	fields_print(&format->fields, strings_bytes(&profile->strings, record), printer->out);
}

// `offset` is the position in the object that `address` stands for.
static void print_location(struct printer *printer, const struct frame_location *at,
			   uint64_t address, uint64_t offset)
{
	fprintf(printer->out, "%16" PRIx64 " %s", at->frame->key.kind == FRAME_SCRIPT ? 0 : address,
		text_of(printer, at->frame->plain_name));
	if (at->location == NO_ID) {
		fputs(" (" UNKNOWN_NAME ")\n", printer->out);
		return;
	}

	const struct profile_function *function = frame_location_function(printer->profile, at);
	uint32_t path = printer->profile->objects.items[function->key.object].key.path;

	if (at->frame->key.kind != FRAME_SCRIPT && (function->key.name || function->key.size))
		fprintf(printer->out, "+0x%" PRIx64, offset - function->key.start);
	fprintf(printer->out, " (%s)\n",
		at->depth ? "inlined" : text_of(printer, path ?: at->frame->key.object_name));
}

// Like perf, gives offsets in files, and for a caller that was found by unwinding, the last byte
// of its call.
static void print_stack(struct printer *printer, const struct run *run)
{
	putc('\n', printer->out);
	vector_each (at, &printer->locations) {
		uint64_t offset = 0;

		if (at->location != NO_ID) {
			const struct profile_location *location =
				&printer->profile->locations.items[at->location];

			offset = location->key.offset;
			if (run->row.call_graph == CALL_GRAPH_UNWIND &&
			    at->frame->key.kind != FRAME_KERNEL)
				offset -= location->key.is_return;
		}
		putc('\t', printer->out);
		print_location(printer, at, offset, offset);
	}
	putc('\n', printer->out);
}

// Like perf, gives the address in the process.
static void print_instruction(struct printer *printer, uint32_t thread, uint64_t time)
{
	const struct profile *profile = printer->profile;
	const struct frame_location *at = printer->locations.items;

	while (!view_credits(printer->view, at->frame))
		at++;
	putc(' ', printer->out);
	if (at->location == NO_ID) {
		print_location(printer, at, 0, 0);
		return;
	}

	uint64_t offset = profile->locations.items[at->location].key.offset;
	uint32_t kind =
		profile->objects.items[frame_location_function(profile, at)->key.object].key.kind;
	const struct process_mapping *mapping =
		process_mappings_find(&printer->mappings, profile, at, thread, time);

	if (mapping)
		print_location(printer, at, process_mapping_address(mapping, offset), offset);
	else
		print_location(printer, at, kind == OBJECT_FILE ? 0 : offset, offset);
}

static void print_sample(struct printer *printer, const struct timed_sample *sample)
{
	struct sample_key key = view_bucket_of(printer->view, sample->bucket)->key;
	bool has_stack = printer->profile->stacks.items[key.stack].root != ROOT_NOT_ASKED;

	frame_locations_of(printer->view, sample->bucket, &printer->locations);
	print_heading(printer, sample, has_stack);
	if (sample->fields)
		print_fields(printer, key, sample->fields);
	if (has_stack)
		print_stack(printer, &printer->profile->runs.items[key.run]);
	else
		print_instruction(printer, key.thread, sample->time);
}

void export_script(const struct view *view, FILE *out)
{
	SCOPED(vector_free) timeline samples = export_timeline(view, view->end_event);
	SCOPED(printer_deinit) struct printer printer = { view, view->profile, .out = out };

	printer.mappings = process_mappings_of(view->profile);
	for (uint32_t event = view->first_event; event < view->end_event; event++) {
		int width = strnlen(profile_event_name(view->profile, event), MAX_EVENT_WIDTH);

		printer.event_width = MAX(printer.event_width, width);
	}
	for (size_t i = 0; i < samples.count && !ferror(out); i++)
		print_sample(&printer, &samples.items[i]);
}
