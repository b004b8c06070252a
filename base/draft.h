// base/draft.h: an output file that takes the place of an existing one only once it is complete.
// Devices and FIFOs are written in place.
#pragma once

#include <stdio.h>

#include "base/error.h"

struct draft {
	FILE *file;
	char *path;
	char *temporary_path; // NULL when writing in place.
};

// `draft` must be all zeros, and needs draft_deinit even after a failure.
MUST_USE struct error *draft_open(struct draft *draft, const char *path);
// The same, but the mode is 0600 whatever an existing file's is.
MUST_USE struct error *draft_open_private(struct draft *draft, const char *path);
MUST_USE struct error *draft_commit(struct draft *draft);
void draft_deinit(struct draft *draft); // Discards what was not committed.
