// report/export/palette.h: the kinds of code that a flame graph tells apart by colour.
#pragma once

#include "profile/view.h"

enum code_kind {
	CODE_OWN,
	CODE_LIBRARY,
	CODE_KERNEL,
	CODE_JIT,
	CODE_SCRIPT,
	CODE_INLINED,
	CODE_UNKNOWN,
	CODE_KIND_LIMIT,
};

enum code_kind code_kind_of(const struct view *view, const struct frame *frame);
const char *code_kind_name(enum code_kind kind);
const char *code_kind_colour(enum code_kind kind); // As CSS. Dark text is legible on each.
