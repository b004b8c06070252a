// base/folder.h: lists of names, such as those in a folder.
#pragma once

#include "base/vector.h"

typedef VECTOR(char *) name_list; // Owns its names.

// Appends the names in a folder, sorted, without hidden ones. Returns 0 or an errno.
int folder_names(const char *path, name_list *out);
void names_free(name_list *names);
