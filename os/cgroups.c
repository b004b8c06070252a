#include "os/cgroups.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

// Version 1 has a hierarchy for each controller, and may leave perf_event to version 2 beside them.
static const char *cgroup_root(void)
{
	if (access(CGROUP_ROOT "/perf_event/tasks", F_OK) == 0)
		return CGROUP_ROOT "/perf_event";
	return access(CGROUP_ROOT "/unified/cgroup.procs", F_OK) == 0 ? CGROUP_ROOT "/unified"
								      : CGROUP_ROOT;
}

static char *cgroup_path(const char *name)
{
	if (strcmp(name, CGROUP_ROOT) == 0 || strcmp(name, CGROUP_ROOT "/") == 0)
		return mem_strdup(cgroup_root());
	if (text_starts_with(name, CGROUP_ROOT "/"))
		return mem_strdup(name);
	return mem_printf("%s/%s", cgroup_root(), name + strspn(name, "/"));
}

struct error *cgroup_open(const char *name, int *out)
{
	AUTO(free) char *path = cgroup_path(name);

	*out = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*out < 0)
		return error_advise(error_system(errno, "cannot open the cgroup %s", path),
				    "/proc/PID/cgroup names a process's own");
	return NULL;
}

// A cgroup's id is the inode number of its folder.
void cgroups_each(cgroup_visitor *visit, void *context)
{
	AUTO(free) char *root = mem_strdup(cgroup_root());
	AUTO(free) char *members = mem_printf("%s/cgroup.procs", root);
	struct stat status;

	if (access(members, F_OK))
		return;
	FTS *tree = mem_check(fts_open((char *[]){ root, NULL },
				       FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL));

	for (const FTSENT *entry; (entry = fts_read(tree));) {
		if (entry->fts_info == FTS_D && stat(entry->fts_path, &status) == 0)
			visit(context, status.st_ino,
			      entry->fts_level ? entry->fts_path + strlen(root) : "/");
	}
	fts_close(tree);
}
