// cli/inputs.h: from the files and folders that a user names to the traces that are to be read.
#pragma once

#include "base/strings.h"
#include "base/wall_clock.h"
#include "cli/options.h"

struct input_file {
	const char *path;
	struct wall_span span; // The part of it to read.
	bool may_vanish; // A recorder's --keep may remove it at any time.
};

// All zeros is none.
struct input_files {
	VECTOR(struct input_file) list;
	struct strings paths;
};

void input_files_deinit(struct input_files *files);

// --since and --until.
void span_add_options(struct wall_span *span, struct options *options);

// Adds each file, and each folder's *.data files in order of name, but none whose name shows it to
// be outside the span. Opens no file.
MUST_USE struct error *input_files_add(struct input_files *files, const char *const *paths,
				       size_t count, struct wall_span span);
