// record/mapped_file.h: opens the file behind a mapping, and no other file of the same name.
#pragma once

#include "record/observation.h"

// Opens the very file behind a mapping, though its path may have been deleted or replaced, or mean
// another file outside the process's container, and sets the mapping's version. Returns -1 if that
// cannot be done, or if the file may have been written to since it was mapped.
int mapped_file_open(struct observation *observed);

// Opens a path only if it leads to the mapping's inode, on its device. Returns -1 if not.
int mapped_file_open_path(const char *path, const struct observed_mapping *mapping);

// For a program that is about to be started. If it has only just been written, waits until its time
// stamp proves that this came first, in case it ends before it is opened. At most two clock ticks.
void mapped_file_wait_if_new(const char *path);

struct recent_file {
	uint64_t device, inode, opened_at;
	int fd;
};

// Most processes map the same few libraries, so these are kept open. All zeros is none.
struct recent_files {
	VECTOR(struct recent_file) list;
};

int recent_files_open(struct recent_files *files, struct observation *observed); // As the first.
void recent_files_expire(struct recent_files *files, uint64_t now);
void recent_files_deinit(struct recent_files *files);
