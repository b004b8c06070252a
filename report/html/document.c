#include "report/html/document.h"

#include <sys/param.h>
#include <zlib.h>

#include "base/text.h"
#include "report/diagnostics/warnings.h"
#include "report/export/palette.h"
#include "report/html/assets.h"

static void log_note(void *context, enum note_kind kind, const char *text)
{
	struct note_log *log = context;

	note(log->forward, kind, "%s", text);
	if (kind != NOTE_PROGRESS)
		strings_add(&log->texts, text);
}

struct diagnostics note_log_diagnostics(struct note_log *log)
{
	return (struct diagnostics){ .emit = log_note, .context = log };
}

void note_log_deinit(struct note_log *log)
{
	strings_free(&log->texts);
}

// JSON has a '<' only within a string. Without any, nothing can end the element that holds it.
static ssize_t write_without_markup(void *out, const char *data, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (data[i] == '<')
			fputs("\\u003c", out);
		else
			putc_unlocked(data[i], out);
	}
	return size;
}

static int finish_page(void *out)
{
	fputs(page_after_data, out);
	return 0;
}

void document_text(struct document *document, const char *key, const char *text)
{
	AUTO(free) char *printable = text_printable(text);

	json_text(&document->json, key, printable);
}

static char *base64_of(struct bytes bytes)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	char *text = mem_array(bytes.size / 3 + 2, 4), *end = text;

	for (size_t at = 0; at < bytes.size; at += 3) {
		size_t count = MIN(bytes.size - at, 3);
		uint32_t group = 0;

		for (size_t i = 0; i < count; i++)
			group |= bytes.data[at + i] << (16 - 8 * i);
		for (size_t i = 0; i < 4; i++)
			*end++ = i <= count ? digits[group >> (18 - 6 * i) & 63] : '=';
	}
	return text;
}

void document_numbers(struct document *document, const char *key, const byte_buffer *varints)
{
	uLongf size = compressBound(varints->count);
	AUTO(free) uint8_t *deflated = mem_zalloc(size);

	if (compress2(deflated, &size, varints->items, varints->count, Z_BEST_SPEED) != Z_OK)
		mem_exhausted();

	AUTO(free) char *text = base64_of((struct bytes){ deflated, size });

	json_text(&document->json, key, text);
}

static void write_frames(struct document *document)
{
	const struct view *view = document->view;
	struct json *json = &document->json;

	json_begin_array(json, "kinds");
	for (enum code_kind kind = 0; kind < CODE_KIND_LIMIT; kind++) {
		json_begin_object(json, NULL);
		json_text(json, "name", code_kind_name(kind));
		json_text(json, "colour", code_kind_colour(kind));
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "frames");
	vector_each (frame, &view->frames) {
		json_begin_object(json, NULL);
		document_text(document, "name", view_text(view, frame->key.label));
		document_text(document, "object", view_text(view, frame->key.object_name));
		json_count(json, "kind", code_kind_of(view, frame));
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_nodes(struct document *document)
{
	const struct view *view = document->view;
	SCOPED(vector_free) byte_buffer varints = { 0 };

	for (size_t node = ROOT_NODE + 1; node < view->nodes.count; node++) {
		buffer_varint(&varints, node - view->nodes.items[node].parent);
		buffer_varint(&varints, view->nodes.items[node].frame);
	}
	document_numbers(document, "nodes", &varints);
}

void document_begin(struct document *document, const struct view *view,
		    const struct export_options *options, FILE *out)
{
	cookie_io_functions_t filter = { .write = write_without_markup, .close = finish_page };
	AUTO(free) char *title = export_command_line(view, options);

	*document = (struct document){ view, options, { .out = fopencookie(out, "w", filter) } };
	if (!document->json.out)
		mem_exhausted();
	fputs(page_before_data, out);
	json_begin_object(&document->json, NULL);
	json_text(&document->json, "title", *title ? title : "Profile");
	write_frames(document);
	write_nodes(document);
}

void document_end(struct document *document)
{
	json_end_object(&document->json);
	fclose(document->json.out);
}

static void write_log(struct document *document, const struct note_log *log)
{
	vector_each (text, &log->texts.table) {
		if (text->size)
			document_text(document, NULL, text->text);
	}
}

void document_warnings(struct document *document, const struct note_log *log)
{
	SCOPED(note_log_deinit) struct note_log own = { 0 };
	struct diagnostics diagnostics = note_log_diagnostics(&own);

	warn_of_damage(document->view->profile, &diagnostics);
	warn_of_problems(document->view->profile, &diagnostics);
	json_begin_array(&document->json, "warnings");
	write_log(document, &own);
	write_log(document, log);
	json_end_array(&document->json);
}
