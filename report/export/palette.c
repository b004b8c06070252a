#include "report/export/palette.h"

#include <string.h>

#include "base/text.h"

// Tints of Okabe and Ito's hues, which were chosen for the colour-blind.
static const struct {
	const char *name, *colour;
} kinds[CODE_KIND_LIMIT] = {
	[CODE_OWN] = { "own", "#f2b03d" },	   [CODE_LIBRARY] = { "library", "#84c7f0" },
	[CODE_KERNEL] = { "kernel", "#cf86ae" },   [CODE_JIT] = { "JIT", "#35b592" },
	[CODE_SCRIPT] = { "script", "#8adfbd" },   [CODE_INLINED] = { "inlined", "#f8eaa6" },
	[CODE_UNKNOWN] = { "unknown", "#d3d6db" },
};

enum code_kind code_kind_of(const struct view *view, const struct frame *frame)
{
	const char *object = view_text(view, frame->key.object_name);

	if (frame->key.kind == FRAME_KERNEL)
		return CODE_KERNEL;
	if (frame->key.kind == FRAME_JIT)
		return CODE_JIT;
	if (frame->key.kind == FRAME_SCRIPT)
		return CODE_SCRIPT;
	if (frame->key.kind == FRAME_INLINED)
		return CODE_INLINED;
	if (strcmp(object, UNKNOWN_NAME) == 0)
		return CODE_UNKNOWN;
	if (text_ends_with(object, ".so") || strstr(object, ".so.") ||
	    strcmp(object, "[vdso]") == 0)
		return CODE_LIBRARY;
	return CODE_OWN;
}

const char *code_kind_name(enum code_kind kind)
{
	return kinds[kind].name;
}

const char *code_kind_colour(enum code_kind kind)
{
	return kinds[kind].colour;
}
