// base/file.h: descriptors, whole files, and the names in a folder.
#pragma once

#include <sys/types.h>

#include "base/bytes.h"
#include "base/error.h"

// For SCOPED(fd_close): closes a descriptor unless it is negative, and leaves -1.
void fd_close(int *fd);
int fd_take(int *fd); // Returns the descriptor and leaves -1, so that fd_close skips it.
void raise_descriptor_limit(void); // To the hard limit.

// Opens an untrusted path for reading, if it is a regular file. A FIFO or a device is never opened,
// as that could block or have side effects. `flags` may add O_NOFOLLOW. Returns -1 with errno set.
int file_open_regular(const char *path, int flags);

// Appends at most `limit` bytes of a regular file, as those under /proc and /sys are.
MUST_USE struct error *file_read(const char *path, size_t limit, byte_buffer *out);
char *file_read_text(const char *path, size_t limit); // "" if it cannot be read.
// The first line of a file, without its newline, or NULL if it cannot be read.
char *file_read_line(const char *path);
// The number that a file starts with, or `otherwise`.
long file_read_number(const char *path, long otherwise);

// Writes everything. Returns 0 or an errno.
MUST_USE int fd_write_all(int fd, struct bytes bytes);
// Copies the first `size` bytes of a file, or all if it has fewer. False with errno set.
MUST_USE bool fd_copy(int from, int to, off_t size);

// Copies the next bytes of a file, a pipe or a socket without taking them. Returns how many.
size_t fd_peek(int fd, void *out, size_t size);

// A file in $TMPDIR that has no name, and so goes when it is closed.
MUST_USE struct error *file_create_temporary(int *out);
// Gives a seekable descriptor: a duplicate for a regular file, or else a temporary copy of the rest
// of the stream.
MUST_USE struct error *fd_make_seekable(int fd, int *out);

// Where an open file now is, or NULL if it has been deleted.
char *fd_path(int fd);

// What follows the last slash.
const char *path_base(const char *path);
// Resolves a name that is relative to the folder of a file. An absolute one stays as it is.
char *path_beside(const char *file, const char *name);

typedef VECTOR(char *) name_list; // Owns its names.

// Appends the names in a folder, sorted, without hidden ones. Returns 0 or an errno.
int folder_names(const char *path, name_list *out);
void names_free(name_list *names);
