#include "base/elide.h"

#include <string.h>
#include <sys/param.h>
#include <wchar.h>

#include "base/text.h"

enum {
	MAX_BRACKET_LEVELS = 2
};

// Moves past one character, and returns its width on a terminal.
static size_t step(const char **text)
{
	uint32_t character;
	size_t length = text_decode(*text, &character);
	int width = character < 0x80 ? 1 : wcwidth(character);

	*text += MAX(length, 1);
	return width < 0 ? 1 : width;
}

size_t width_of(const char *text)
{
	size_t width = text_plain_length(text);

	for (text += width; *text;)
		width += step(&text);
	return width;
}

static size_t print_ends(const char *text, size_t width, FILE *out)
{
	size_t remaining = width_of(text), printed = 0;

	if (remaining > width) {
		const char *head = text;

		while (printed + 1 < width / 2)
			printed += step(&text);
		fprintf(out, "%.*s…", (int)(text - head), head);
		remaining -= printed++;
		while (*text && printed + remaining > width)
			remaining -= step(&text);
	}
	fputs(text, out);
	return printed + remaining;
}

// A copy with only the outer levels of brackets filled in, or NULL if they do not pair up.
static char *with_bracket_levels(const char *text, int levels)
{
	SCOPED(vector_free) byte_buffer out = { 0 };
	int depth = 0;

	for (; *text && depth >= 0; text++) {
		depth -= *text == '>';
		if (depth <= levels)
			vector_push(&out, *text);
		if (*text == '<' && depth++ == levels)
			buffer_append(&out, "…", strlen("…"));
	}
	return depth ? NULL : mem_copy(out.items, out.count);
}

size_t print_elided(const char *text, size_t width, FILE *out)
{
	AUTO(free) char *shorter = NULL;
	int fewest_levels = *text == '<'; // As in Rust's <Type as Trait>::method.

	for (int levels = MAX_BRACKET_LEVELS; levels >= fewest_levels && width_of(text) > width;
	     levels--) {
		char *next = with_bracket_levels(text, levels);

		if (!next)
			break;
		free(shorter);
		text = shorter = next;
	}
	return print_ends(text, width, out);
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
		mem_exhausted();
	print_elided(text, width, out);
	fclose(out);
	return result;
}
