#include "base/notes.h"

#include "base/memory.h"

void note(const struct notes *notes, enum note_kind kind, const char *format, ...)
{
	va_list arguments;

	if (!notes)
		return;
	va_start(arguments, format);
	AUTO(free) char *text = mem_vprintf(format, arguments);
	va_end(arguments);
	notes->emit(notes->context, kind, text);
}
