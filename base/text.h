// base/text.h: string helpers, and escaping for text that came from a profiled program.
#pragma once

#include "base/bytes.h"

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

// Adds an item to an owned list, which is NULL while it is empty.
void text_append(char **list, const char *separator, const char *item);

// Decodes one UTF-8 character and returns its length, or 0 if the bytes are not valid UTF-8.
size_t text_decode(const char *text, uint32_t *character);

size_t text_plain_length(const char *text); // Of the printable ASCII that it starts with.
bool text_controls_terminal(uint32_t character);
// A copy that is valid UTF-8 and cannot control a terminal: other bytes become \xNN.
char *text_printable(const char *text);

// NUL-terminated arguments as one line that a shell would split the same way.
char *text_command_line(struct bytes arguments);
