#include "base/text.h"

#include <stdio.h>
#include <string.h>

bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

void text_append(char **list, const char *separator, const char *item)
{
	AUTO(free) char *earlier = *list;

	*list = earlier ? mem_printf("%s%s%s", earlier, separator, item) : mem_strdup(item);
}

// Not mbrtowc: files must come out as UTF-8 whatever the locale is.
size_t text_decode(const char *text, uint32_t *character)
{
	static const uint32_t least_of_length[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;

	*character = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;
	size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	uint32_t value = bytes[0] & (0x7f >> length);

	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	bool surrogate = value >= 0xd800 && value <= 0xdfff;

	*character = value;
	return value < least_of_length[length] || value > 0x10ffff || surrogate ? 0 : length;
}

bool text_controls_terminal(uint32_t character)
{
	bool breaks_or_reorders = (character >= 0x2028 && character <= 0x202e) ||
				  (character >= 0x2066 && character <= 0x2069);

	return character < 0x20 || (character >= 0x7f && character < 0xa0) || breaks_or_reorders;
}

size_t text_plain_length(const char *text)
{
	size_t length = 0;

	while (text[length] >= ' ' && text[length] <= '~')
		length++;
	return length;
}

char *text_printable(const char *text)
{
	size_t plain = text_plain_length(text);
	byte_buffer out = { 0 };

	if (!text[plain])
		return mem_copy(text, plain);
	while (*text) {
		uint32_t character;
		size_t length = text_decode(text, &character);

		if (length && !text_controls_terminal(character)) {
			buffer_append(&out, text, length);
			text += length;
		} else {
			char escape[5];

			snprintf(escape, sizeof(escape), "\\x%02x", (uint8_t)*text++);
			buffer_append(&out, escape, 4);
		}
	}
	vector_push(&out, '\0');
	return (char *)out.items;
}

enum {
	MAX_UNPADDED_END = 3 // A last argument may be empty or a space.
};

static void append_quoted(byte_buffer *out, const char *word)
{
	if (*word && !strpbrk(word, " \t\n'\"\\$`!*?[]{}()<>|&;#~")) {
		buffer_append(out, word, strlen(word));
		return;
	}
	vector_push(out, '\'');
	for (; *word; word++) {
		if (*word == '\'')
			buffer_append(out, "'\\'", 3);
		vector_push(out, *word);
	}
	vector_push(out, '\'');
}

char *text_command_line(struct bytes arguments)
{
	AUTO(free) char *words = mem_copy(arguments.data, arguments.size);
	byte_buffer out = { 0 };
	size_t used = arguments.size;

	// A server that writes its state over its arguments pads that with spaces or NULs.
	while (used && (!words[used - 1] || words[used - 1] == ' '))
		used--;
	if (arguments.size - used > MAX_UNPADDED_END) {
		words[used] = '\0';
		if (strlen(words) == used)
			return TAKE(words);
		arguments.size = used;
	}
	for (size_t at = 0; at < arguments.size; at += strlen(words + at) + 1) {
		if (at)
			vector_push(&out, ' ');
		append_quoted(&out, words + at);
	}
	vector_push(&out, '\0');
	return (char *)out.items;
}
