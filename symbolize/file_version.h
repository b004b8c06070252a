// symbolize/file_version.h: tells whether a file has been written to, without reading all of it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Compared as bytes, so there must be no padding.
struct file_version {
	uint64_t device, inode, size, links;
	uint64_t modified, changed; // Its mtime and ctime, in nanoseconds.
	uint64_t ends; // A hash of its first and last pages, where the build id and the names are.
};

// All zeros if the file cannot be read.
struct file_version file_version_of(int fd);
// Much faster, but leaves `ends` at zero. No file has that version until it is completed, which
// succeeds only if the file's ctime has not moved.
struct file_version file_version_without_ends(int fd);
void file_version_complete(struct file_version *version, int fd);

// Whether an open file still has the content of that version.
bool file_version_is_current(const struct file_version *version, int fd, bool has_build_id);
