#include "record/pipeline/cgroup_names.h"

#include "os/cgroups.h"

enum {
	MAX_SPARE_NAMES = 1024
};

void cgroup_names_deinit(struct cgroup_names *names)
{
	vector_each (name, &names->by_id)
		free(name->path);
	intern_free(&names->by_id);
}

void cgroup_names_add(struct cgroup_names *names, uint64_t id, const char *path)
{
	struct cgroup_name *name = intern_item(&names->by_id, id);

	name->path = name->path ?: mem_strdup(path);
	name->is_recent = true;
}

static void add_found(void *names, uint64_t id, const char *path)
{
	cgroup_names_add(names, id, path);
}

const char *cgroup_names_find(struct cgroup_names *names, uint64_t id)
{
	if (!id)
		return NULL;
	if (names->is_live && intern_find(&names->by_id, id) == INTERN_NONE) {
		cgroups_each(add_found, names);
		names->count_after_search = names->by_id.count;
	}
	struct cgroup_name *name = intern_item(&names->by_id, id);

	name->is_recent = true;
	return name->path;
}

void cgroup_names_sweep(struct cgroup_names *names)
{
	bool is_crowded =
		names->is_live && names->by_id.count > names->count_after_search + MAX_SPARE_NAMES;
	struct cgroup_names kept = { .is_live = true };

	vector_each (name, &names->by_id) {
		if (is_crowded && name->is_recent)
			intern_item(&kept.by_id, name->key)->path = TAKE(name->path);
		name->is_recent = false;
	}
	if (!is_crowded)
		return;
	cgroup_names_deinit(names);
	*names = kept;
}
