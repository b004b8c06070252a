// record/pipeline/cgroup_names.h: the path for each cgroup id in a sample. The kernel announces new
// cgroups, and the hierarchy is searched for the others.
#pragma once

#include "base/intern.h"

struct cgroup_name {
	uint64_t key; // Its id, which is never reused.
	char *path; // NULL if it could not be found.
	bool is_recent; // Announced or asked for since the last sweep.
};

struct cgroup_names {
	bool is_live; // The ids are this machine's. The owner sets it; the rest starts as zero.
	INTERN(struct cgroup_name) by_id;
	size_t count_after_search;
};

void cgroup_names_deinit(struct cgroup_names *names);

void cgroup_names_add(struct cgroup_names *names, uint64_t id, const char *path);
// NULL if it is not known. The path lasts until the next sweep.
const char *cgroup_names_find(struct cgroup_names *names, uint64_t id);
// Once many have come and gone, forgets those that have not been in use.
void cgroup_names_sweep(struct cgroup_names *names);
