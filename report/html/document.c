#include "report/html/document.h"

#include <sys/param.h>
#include <zlib.h>

#include "base/text.h"
#include "report/diagnostics/warnings.h"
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
	fputs("</script>\n", out);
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

static void write_packed(struct document *document, const char *key, struct bytes bytes)
{
	uLongf size = compressBound(bytes.size);
	AUTO(free) uint8_t *deflated = mem_zalloc(size);

	if (compress(deflated, &size, bytes.data, bytes.size) != Z_OK)
		mem_exhausted();

	AUTO(free) char *text = base64_of((struct bytes){ deflated, size });

	json_text(&document->json, key, text);
}

void document_numbers(struct document *document, const char *key, byte_buffer *varints)
{
	write_packed(document, key, buffer_bytes(varints));
	vector_free(varints);
}

void document_begin_packed(struct document *document)
{
	document->outer = document->json;
	document->json =
		(struct json){ .out = open_memstream(&document->packed, &document->packed_size) };
	if (!document->json.out)
		mem_exhausted();
	json_begin_array(&document->json, NULL);
}

void document_end_packed(struct document *document, const char *key)
{
	json_end_array(&document->json);
	if (fclose(document->json.out))
		mem_exhausted();
	document->json = document->outer;
	write_packed(document, key,
		     (struct bytes){ (const uint8_t *)document->packed, document->packed_size });
	free(TAKE(document->packed));
}

void buffer_difference(byte_buffer *varints, uint64_t value, uint64_t *last)
{
	buffer_varint(varints, value >= *last ? (value - *last) << 1 : (*last - value) << 1 | 1);
	*last = value;
}

void document_begin(struct document *document, const struct view *view,
		    const struct export_options *options, FILE *out)
{
	cookie_io_functions_t filter = { .write = write_without_markup, .close = finish_page };
	AUTO(free) char *title = export_command_line(view, options);

	*document = (struct document){ view, options,
				       .json = { .out = fopencookie(out, "w", filter) } };
	if (!document->json.out)
		mem_exhausted();
	fputs(page_before_data, out);
	json_begin_object(&document->json, NULL);
	json_text(&document->json, "title", *title ? title : "Profile");
}

void document_end(struct document *document)
{
	json_end_object(&document->json);
	fclose(document->json.out);
}

void document_notes(struct document *document, const struct note_log *log)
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
	document_notes(document, &own);
	document_notes(document, log);
	json_end_array(&document->json);
}
