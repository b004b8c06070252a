// cli/output.h: what standard output is like, and the option that picks the form of results.
#pragma once

#include "base/output.h"
#include "cli/options.h"
#include "os/output_tail.h"

struct output standard_output(void);
void output_add_format_option(struct output *output, struct options *options);

// Finds a word in a list, for an option that takes one of a few. `what` is for the error.
MUST_USE struct error *choose_word(const char *word, const char *what, const char *const *choices,
				   size_t count, size_t *out);
void output_add_format_option_with_markdown(struct output *output, struct options *options);

// Prints what a hidden command said, on standard error.
void show_output_tail(const struct output_tail *tail);
