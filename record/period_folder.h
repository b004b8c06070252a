// record/period_folder.h: the folder that a rotating recording goes to. It has one recorder at a
// time, and the file that is being written is locked. Under sudo, the invoking user owns both.
#pragma once

#include "format/folder.h"

// How much of the past to keep. 0 is no limit.
struct retention {
	uint64_t size;
	uint64_t time; // Of recording, so that neither a pause nor a jump of the clock uses it up.
};

struct period_folder {
	const char *path;
	int fd;
	uint64_t last_number;
	int file; // The one that is being written, or -1.
	char *file_name;
};

// Creates it if need be, and borrows the path. Call period_folder_close whether or not it fails.
MUST_USE struct error *period_folder_open(const char *path, struct period_folder *out);
void period_folder_close(struct period_folder *folder);

MUST_USE struct error *period_folder_begin_file(struct period_folder *folder, uint64_t start,
						uint64_t length);
// Keeps that many bytes of it. If there are none, removes it.
MUST_USE struct error *period_folder_end_file(struct period_folder *folder, uint64_t size);

// Between files: removes the oldest of hwprof's own, until the rest and one more fit the limits.
// On a full disk at least one goes. The newest always stays.
void period_folder_trim(const struct period_folder *folder, struct retention keep,
			bool is_disk_full);
