#include "base/notes.h"

#include "base/memory.h"

void note(const struct notes *notes, enum note_kind kind, const char *format, ...)
{
	if (!notes)
		return;
	AUTO(free) char *text = FORMATTED(format);

	notes->emit(notes->context, kind, text);
}
