// os/cgroups.h: the hierarchy of cgroups that perf events go by.
#pragma once

#include "base/error.h"

// Takes a path from the hierarchy's root, or one under /sys/fs/cgroup.
MUST_USE struct error *cgroup_open(const char *name, int *out);

// The id is the one that samples carry. The path starts at the root, which is "/".
typedef void cgroup_visitor(void *context, uint64_t id, const char *path);
void cgroups_each(cgroup_visitor *visit, void *context);
