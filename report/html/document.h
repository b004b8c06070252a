// report/html/document.h: the parts that the pages of a profile and of a diff share. The data's
// layout is declared in web/types.d.ts.
#pragma once

#include "base/diagnostics.h"
#include "base/json.h"
#include "report/export/export.h"

// Keeps notes for a page. All zeros is an empty log.
struct note_log {
	const struct diagnostics *forward; // Is told too, unless it is NULL.
	struct strings texts;
};

struct diagnostics note_log_diagnostics(struct note_log *log);
void note_log_deinit(struct note_log *log);

struct document {
	const struct view *view;
	const struct export_options *options;
	struct json json; // Takes further members of the data.

	struct json outer; // Set aside while a packed member is written.
	char *packed;
	size_t packed_size;
};

// Writes the title. A failure to write shows in ferror(out).
void document_begin(struct document *document, const struct view *view,
		    const struct export_options *options, FILE *out);
void document_end(struct document *document);

void document_text(struct document *document, const char *key, const char *text);
void document_notes(struct document *document, const struct note_log *log); // Into an open array.
// Writes the log, and the profile's own warnings.
void document_warnings(struct document *document, const struct note_log *log);

// What is large is packed: deflated, in base64. This packs varints, and empties the buffer.
void document_numbers(struct document *document, const char *key, byte_buffer *varints);
// These pack an array, whose items are written between the two calls. They do not nest.
void document_begin_packed(struct document *document);
void document_end_packed(struct document *document, const char *key);

// Appends the difference from *last, which it updates. The sign is the lowest bit.
void buffer_difference(byte_buffer *varints, uint64_t value, uint64_t *last);
