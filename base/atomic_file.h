// base/atomic_file.h: an output file that replaces an existing one only once it is complete.
// Devices and FIFOs are written directly.
#pragma once

#include <stdio.h>

#include "base/error.h"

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
