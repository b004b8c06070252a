// base/atomic_file.h: creates the files that users name for output. Under sudo it does so with the
// rights of the user who ran sudo, who then owns them.
#pragma once

#include <stdio.h>

#include "base/error.h"

// It replaces an existing file only once it is complete. Devices and FIFOs are written directly.
struct atomic_file {
	FILE *file;
	char *path;
	char *temporary_path; // NULL when writing in place.
};

// `output` must be all zeros, and needs atomic_file_deinit even after a failure.
MUST_USE struct error *atomic_file_open(struct atomic_file *output, const char *path);
// The same, but the mode is 0600 whatever an existing file's is.
MUST_USE struct error *atomic_file_open_private(struct atomic_file *output, const char *path);
MUST_USE struct error *atomic_file_commit(struct atomic_file *output);
void atomic_file_deinit(struct atomic_file *output); // Discards what was not committed.

// For output that is read while it grows.
MUST_USE struct error *output_file_open(const char *path, bool appends, FILE **out);
// Words errno as a failure to write that file.
MUST_USE struct error *output_file_error(const char *path);
