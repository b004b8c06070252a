#include "compare/trace_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sudo.h"

static struct error *open_temporary(struct trace_folder *folder)
{
	const char *parent = getenv("TMPDIR") ?: "/tmp";

	folder->path = mem_printf("%s/hwprof-compare-XXXXXX", parent);
	folder->is_temporary = mkdtemp(folder->path);
	if (folder->is_temporary)
		return NULL;
	return error_advise(error_system(errno, "cannot make a folder in %s", parent),
			    "set TMPDIR, or name a folder with --save");
}

static int is_trace(const struct dirent *entry)
{
	return !fnmatch("before-*.data", entry->d_name, 0) ||
	       !fnmatch("after-*.data", entry->d_name, 0);
}

struct error *trace_folder_open(struct trace_folder *folder, const char *path)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();

	if (!path)
		return open_temporary(folder);
	folder->path = mem_strdup(path);
	mkdir(path, 0777);

	DIR *entries = opendir(path);
	const struct dirent *entry;

	if (!entries)
		return error_system(errno, "cannot keep the traces in %s", path);
	while ((entry = readdir(entries)) && !is_trace(entry))
		continue;

	struct error *err =
		entry ? error_new("%s already holds %s, which would be mixed with the new "
				  "traces; name another folder, or empty this one",
				  path, entry->d_name)
		      : NULL;

	closedir(entries);
	return err;
}

void trace_folder_close(struct trace_folder *folder)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();
	DIR *entries = folder->is_temporary ? opendir(folder->path) : NULL;

	if (entries) {
		for (const struct dirent *entry; (entry = readdir(entries));)
			unlinkat(dirfd(entries), entry->d_name, 0);
		closedir(entries);
		rmdir(folder->path);
	}
	free(folder->path);
}

char *trace_folder_path(const struct trace_folder *folder, const char *side, size_t pair)
{
	return mem_printf("%s/%s-%03zu.data", folder->path, side, pair);
}

void trace_folder_remove(const struct trace_folder *folder, const char *side, size_t pair)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();
	AUTO(free) char *path = trace_folder_path(folder, side, pair);

	unlink(path);
}
