// base/output.h: where results go and in what form, as cli/ tells the other modules.
#pragma once

#include <stdio.h>

#include "base/guard.h"

enum output_format {
	FORMAT_TABLE,
	FORMAT_CSV,
	FORMAT_JSON,
	FORMAT_MARKDOWN,
};

struct output {
	FILE *file;
	enum output_format format;
	size_t width, height; // Of the terminal; SIZE_MAX for anything else.
	const char *bold, *faint, *plain; // Escape sequences, or "" if styles are off.
};

static inline bool output_is_for_people(const struct output *output)
{
	return output->format == FORMAT_TABLE || output->format == FORMAT_MARKDOWN;
}

// A table of any height, without styles.
static inline struct output output_plain(FILE *file, size_t width)
{
	return (struct output){ file, FORMAT_TABLE, width, SIZE_MAX, "", "", "" };
}
