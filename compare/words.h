// compare/words.h: splits a command line into words, as a shell does.
#pragma once

#include "base/error.h"
#include "base/vector.h"

typedef VECTOR(char *) word_list; // Ends with NULL.

// Expands variables, ~ and patterns, but runs nothing. Leading assignments go through env.
MUST_USE struct error *words_split(const char *line, word_list *out);
void words_free(word_list *words);
