#include "report/text_page.h"

#include <string.h>

#include "base/text.h"

struct page_line *page_add(text_page *page, enum line_style style, const char *format, ...)
{
	AUTO(free) char *text = FORMATTED(format);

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

struct diagnostics page_diagnostics(text_page *page)
{
	return (struct diagnostics){ add_note, page };
}
