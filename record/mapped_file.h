// record/mapped_file.h: opens the file behind a mapping, and no other file of the same name.
#pragma once

#include "record/observation.h"

// Opens the very file behind a mapping, though its path may have been deleted or replaced, or mean
// another file outside the process's container. Returns -1 if that cannot be done.
int mapped_file_open(const struct observation *observed);

// Opens a path only if it leads to the mapping's inode. Returns -1 if not.
int mapped_file_open_path(const char *path, const struct observed_mapping *mapping);
