// base/diagnostics.h: how a module tells the user something without failing, and without printing.
#pragma once

#include "base/guard.h"

enum note_kind {
	NOTE_INFO,
	NOTE_WARNING, // The result is doubtful or incomplete.
	NOTE_PROGRESS, // Replaces the previous progress line; "" clears it.
};

struct diagnostics {
	void (*emit)(void *context, enum note_kind kind, const char *text);
	void *context;
};

// Does nothing if `diagnostics` is NULL.
PRINTF_LIKE(3)
void note(const struct diagnostics *diagnostics, enum note_kind kind, const char *format, ...);
