#include "report/text_page.h"

#include <string.h>

#include "base/elide.h"
#include "base/text.h"

struct page_line *page_add(text_page *page, enum line_style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO(free) char *text = mem_vprintf(format, arguments);
	va_end(arguments);

	for (char *tab = text; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return vector_push(page, (struct page_line){ style, text_printable(text), 0 });
}

void page_free(text_page *page)
{
	vector_each (line, page)
		free(line->text);
	vector_free(page);
}

static void add_note(void *page, enum note_kind kind, const char *text)
{
	if (kind != NOTE_PROGRESS)
		page_add(page, STYLE_PLAIN, "%s%s", kind == NOTE_WARNING ? "warning: " : "", text);
}

struct notes page_notes(text_page *page)
{
	return (struct notes){ add_note, page };
}

char *text_columns(const char *text, size_t first, size_t count)
{
	SCOPED(vector_free) byte_buffer out = { 0 };

	for (size_t column = 0, length; *text; text += length) {
		char character[5] = { 0 };

		length = text_decode(text, &(uint32_t){ 0 }) ?: 1;
		memcpy(character, text, length);

		bool is_shown = column >= first;

		column += width_of(character);
		if (column > first && column - first > count)
			break;
		if (is_shown)
			buffer_append(&out, text, length);
	}
	return mem_copy(out.items, out.count);
}

char *text_elided(const char *text, size_t width)
{
	char *result = NULL;
	size_t size;
	FILE *out = open_memstream(&result, &size);

	if (!out)
		abort();
	print_elided(text, width, out);
	fclose(out);
	return result;
}
