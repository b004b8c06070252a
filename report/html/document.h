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
};

// Writes the title, the frames and the call tree. A failure to write shows in ferror(out).
void document_begin(struct document *document, const struct view *view,
		    const struct export_options *options, FILE *out);
void document_end(struct document *document);

void document_text(struct document *document, const char *key, const char *text);
// Varints, deflated, in base64.
void document_numbers(struct document *document, const char *key, const byte_buffer *varints);
// Writes the log, and the profile's own warnings.
void document_warnings(struct document *document, const struct note_log *log);
