// metrics/catalog.h: where group files are: built in, in the user's folder, or at a path.
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "os/sysfs.h"

// The built-in names, and then the user's other ones.
void metric_catalog_names(name_list *out);
bool metric_catalog_has_suffix(const char *name); // .group, in any letter case.
// A name with a slash, or that ends in .group, is a path.
// The user's file comes before a built-in one of the same name.
MUST_USE struct error *metric_catalog_read(const char *name, char **path, byte_buffer *content);
