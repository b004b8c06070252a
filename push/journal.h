// push/journal.h: remembers on disk what a server has acknowledged. Each line is two hashes: of a
// trace, and of one of its uploads. One process at a time has the file.
#pragma once

#include "base/error.h"
#include "base/intern.h"

enum {
	WHOLE_TRACE = 0 // In place of an upload's hash: all of them have been acknowledged.
};

struct delivery {
	uint64_t trace, upload;
};

struct journal {
	char *path;
	int fd;
	INTERN(struct { struct delivery key; }) deliveries;
};

// Call journal_close whether or not it fails.
MUST_USE struct error *journal_open(const char *path, struct journal *out);
void journal_close(struct journal *journal);

bool journal_has(const struct journal *journal, struct delivery delivery);
// Before a request: makes sure that a full disk will not keep its answer from being noted.
MUST_USE struct error *journal_reserve(struct journal *journal);
MUST_USE struct error *journal_add(struct journal *journal, struct delivery delivery);

// Rewrites the file if at least half of it is about traces that are gone, or were sent whole.
// After a failure it stays as it was.
void journal_compact(struct journal *journal, bool (*is_gone)(void *context, uint64_t trace),
		     void *context);
