// events/sysfs.h: paths under /sys. $HWPROF_SYSROOT goes before each, so that a tree of plain
// files can stand for another machine.
#pragma once

#include "base/vector.h"

typedef VECTOR(char *) name_list; // Owns its names.

PRINTF_LIKE(1) char *sysfs_path(const char *format, ...); // Takes what follows "/sys/".

// Appends the names in a folder, sorted, without hidden ones. Returns 0 or an errno.
int folder_names(const char *path, name_list *out);
void names_free(name_list *names);
