#include "base/diagnostics.h"

#include "base/memory.h"

void note(const struct diagnostics *diagnostics, enum note_kind kind, const char *format, ...)
{
	if (!diagnostics)
		return;
	AUTO(free) char *text = FORMATTED(format);

	diagnostics->emit(diagnostics->context, kind, text);
}
