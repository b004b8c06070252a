// symbolize/folded_name.h: the name of code that several functions share, which lists them all, as
// in "checksum | hash_name". Any other name is a list of one.
#pragma once

#include "base/bytes.h"

#define FOLDED_SEPARATOR " | "

bool name_is_folded(const char *name);
// Returns a copy of the first name in a list and steps past it, or returns NULL after the last.
char *folded_name_next(const char **list);
// Adds to a list, which always ends in a NUL.
void folded_name_append(byte_buffer *list, const char *name);
// A copy to show: without repeats, and if it is long, as in "a | b | 7 more".
char *folded_name_shorten(const char *list);
